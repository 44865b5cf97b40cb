#include "compiler/lower/refusals.h"

#include <fmt/core.h>

#include <array>
#include <sstream>

namespace lutra::compiler {
namespace {

struct MissingKind {
  std::string_view names;  ///< A name that ends in * stands for all that start so.
  std::string_view message;
};

constexpr auto kMissingKinds = std::to_array<MissingKind>({
    {"__cxa_allocate_exception __cxa_throw __cxa_rethrow std::rethrow*",
     "exceptions cannot be thrown here; return an error value, or use assert"},
    {"fopen* fclose fread fwrite fseek ftell open* read write close remove rename std::basic_ifstream* "
     "std::basic_ofstream* std::basic_fstream* std::basic_filebuf* std::filesystem*",
     "'{}' works on files, and there are none here; pass the data as parameters of the entry"},
    {"scanf fscanf __isoc99_scanf __isoc99_fscanf getchar getc fgetc fgets gets getline stdin std::cin "
     "getenv",
     "'{}' reads input, and there is none here but the entry's parameters; pass the data as one"},
    {"std::cout std::cerr std::clog std::basic_ostream* std::ostream*",
     "'{}' is a stream, and there are none here; use printf"},
    {"pthread_* thrd_* mtx_* cnd_* fork std::thread* omp_*",
     "'{}' needs threads; write a plain loop, since a run is spread over the cores by itself"},
    {"rand* srand* drand48 time clock* gettimeofday std::chrono* std::random_device*",
     "'{}' needs the time or chance, and a program has neither; pass such a value as a parameter"},
    {"exit _exit _Exit quick_exit", "'{}' works only if the entry is main; return from the entry instead"},
    {"sprintf snprintf vsprintf vsnprintf sscanf __isoc99_sscanf strtod strtof atof",
     "'{}' is not in Lutra's library; pass numbers as parameters of the entry, and return them"},
    {"_Rb_tree* std::_Rb_tree* std::__detail::_List_node_base* std::__detail::_Prime_rehash_policy* "
     "std::_Hash_bytes",
     "maps, sets and lists need '{}', which is not in C++'s headers; use std::array or std::vector"},
    {"__dynamic_cast", "dynamic_cast is not supported; use a virtual function"},
    {"__mulsc3 __muldc3 __divsc3 __divdc3",
     "products and quotients of complex numbers are not supported; write out their parts"},
    {"setjmp _setjmp __sigsetjmp longjmp siglongjmp", "'{}' cannot be used here; return an error value"},
});

bool lists(std::string_view names, const std::string& name) {
  std::istringstream words{std::string(names)};
  for (std::string word; words >> word;) {
    if (word.ends_with('*') ? name.starts_with(word.substr(0, word.size() - 1)) : name == word) return true;
  }
  return false;
}

}  // namespace

std::string refusal_of(const std::string& name) {
  for (const MissingKind& kind : kMissingKinds) {
    if (lists(kind.names, name)) return fmt::format(fmt::runtime(kind.message), name);
  }
  return fmt::format(
      "'{}' is defined neither in the program nor in Lutra's library; define it, or link its file with "
      "`lutra cc`",
      name);
}

}  // namespace lutra::compiler
