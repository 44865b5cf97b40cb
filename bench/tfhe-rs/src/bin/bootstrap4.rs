//! usage: bootstrap4 THREADS
//! Prints the milliseconds per message of TFHE-rs's 4-bit bootstrap (key switch included) at its default
//! parameters, which fail at 2^-128. Each thread takes its own messages, and the best of the rounds counts.
use std::time::Instant;
use tfhe::shortint::parameters::PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128;

const ROUNDS: usize = 3;
const MESSAGES_PER_THREAD: u64 = 32;

fn entry(message: u64) -> u64 {
    (5 * (message ^ (message >> 1)) + 3) % 16
}

fn main() {
    let threads: u64 = std::env::args().nth(1).and_then(|n| n.parse().ok()).expect("a number of threads");
    let (client, server) = tfhe::shortint::gen_keys(PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128);
    let table = server.generate_lookup_table(entry);
    let messages = threads * MESSAGES_PER_THREAD;
    let mut best = f64::INFINITY;
    for _ in 0..ROUNDS {
        let mut ciphertexts: Vec<_> = (0..messages).map(|i| client.unchecked_encrypt(i % 16)).collect();
        let start = Instant::now();
        std::thread::scope(|scope| {
            for share in ciphertexts.chunks_mut(MESSAGES_PER_THREAD as usize) {
                scope.spawn(|| share.iter_mut().for_each(|c| server.apply_lookup_table_assign(c, &table)));
            }
        });
        best = best.min(start.elapsed().as_secs_f64());
        for (i, ciphertext) in (0..).zip(&ciphertexts) {
            assert_eq!(client.decrypt_message_and_carry(ciphertext), entry(i % 16));
        }
    }
    println!("{:.3}", 1e3 * best / messages as f64);
}
