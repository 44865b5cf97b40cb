//! Times TFHE-rs's programmable bootstrap of an 8-bit table, at its cheapest parameters for 2^-128.
//!
//! Its keys at this size would take 13 GB and many minutes to make. So the key switch is left out, which favours
//! TFHE-rs, and the 4.6 GB bootstrapping key is copies of one encryption of 0 and one of 1. That key is not
//! secure, but it does the same work on the same memory, and the results are checked.

use std::time::Instant;

use tfhe::core_crypto::prelude::*;
use tfhe::shortint::parameters::v1_4::V1_4_PARAM_MESSAGE_8_CARRY_0_KS_PBS_GAUSSIAN_2M128 as SET;

type Generator = EncryptionRandomGenerator<DefaultRandomGenerator>;

/// What 1 stands for, under a padding bit.
const SCALE: u64 = 1 << 55;

fn bootstrap_key(
    small: &LweSecretKeyOwned<u64>,
    ring: &GlweSecretKeyOwned<u64>,
    generator: &mut Generator,
) -> FourierLweBootstrapKeyOwned {
    let (size, degree) = (SET.glwe_dimension.to_glwe_size(), SET.polynomial_size);
    let (base, levels) = (SET.pbs_base_log, SET.pbs_level);
    let bits = [0, 1].map(|bit| {
        let mut ggsw = GgswCiphertext::new(0, size, degree, base, levels, SET.ciphertext_modulus);
        encrypt_constant_ggsw_ciphertext(ring, &mut ggsw, Cleartext(bit), SET.glwe_noise_distribution, generator);
        let mut spectra = FourierGgswCiphertext::new(size, degree, base, levels);
        convert_standard_ggsw_ciphertext_to_fourier(&ggsw, &mut spectra);
        spectra
    });
    let mut key = FourierLweBootstrapKey::new(SET.lwe_dimension, size, degree, base, levels);
    for (ggsw, &bit) in key.as_mut_view().into_ggsw_iter().zip(small.as_ref()) {
        ggsw.data().copy_from_slice(bits[bit as usize].as_view().data());
    }
    key
}

fn main() {
    let mut seeder = new_seeder();
    let mut secrets = SecretRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed());
    let mut generator = Generator::new(seeder.seed(), seeder.as_mut());
    let small = LweSecretKey::generate_new_binary(SET.lwe_dimension, &mut secrets);
    let ring = GlweSecretKey::generate_new_binary(SET.glwe_dimension, SET.polynomial_size, &mut secrets);
    let key = bootstrap_key(&small, &ring, &mut generator);

    let (size, modulus) = (SET.glwe_dimension.to_glwe_size(), SET.ciphertext_modulus);
    let function = |x: u64| (x * x + 7 * x + 3) % 256;
    let table = generate_programmable_bootstrap_glwe_lut(SET.polynomial_size, size, 256, modulus, SCALE, function);
    let mut times = [0, 77, 130, 201, 255].map(|index| {
        let (message, noise) = (Plaintext(index * SCALE), SET.lwe_noise_distribution);
        let input = allocate_and_encrypt_new_lwe_ciphertext(&small, message, noise, modulus, &mut generator);
        let mut result = LweCiphertext::new(0, key.output_lwe_dimension().to_lwe_size(), modulus);
        let start = Instant::now();
        programmable_bootstrap_lwe_ciphertext(&input, &mut result, &table, &key);
        let elapsed = start.elapsed();
        let phase = decrypt_lwe_ciphertext(&ring.as_lwe_secret_key(), &result).0;
        assert_eq!(phase.wrapping_add(SCALE / 2) / SCALE, function(index));
        elapsed
    });
    times.sort();
    println!("TFHE-rs, 8 bits, one core: {} ms", times[times.len() / 2].as_millis());
}
