autocmd BufRead,BufNewFile *.lasm setfiletype lasm
