//! TFHE-rs at its default parameters, on the work that `bench/report.py peer` gives Lutra too.
//! Prints a JSON object of median milliseconds. RAYON_NUM_THREADS sets the threads.
use std::time::Instant;
use tfhe::prelude::*;
use tfhe::{ClientKey, FheUint16, FheUint32, FheUint64, FheUint8};

/// Work that ends in ciphertexts, and how to read them as numbers.
fn median_ms<T>(expected: &[u64], work: impl Fn() -> T, read: impl Fn(&T) -> Vec<u64>) -> f64 {
    let mut samples = [0.0; 3].map(|_| {
        let clock = Instant::now();
        let result = work();
        let ms = clock.elapsed().as_secs_f64() * 1000.0;
        assert_eq!(read(&result), expected);
        ms
    });
    samples.sort_by(f64::total_cmp);
    samples[1]
}

macro_rules! instructions {
    ($rows:ident, $key:expr, $cipher:ty, $bits:literal, $x:expr, $y:expr) => {
        let (a, b) = (<$cipher>::encrypt($x, $key), <$cipher>::encrypt($y, $key));
        let cases: [(&str, _, &dyn Fn() -> $cipher); 5] = [
            ("and", $x & $y, &|| &a & &b),
            ("add", $x.wrapping_add($y), &|| &a + &b),
            ("min", Ord::min($x, $y), &|| a.min(&b)),
            ("mul", $x.wrapping_mul($y), &|| &a * &b),
            ("div", $x / $y, &|| &a / &b),
        ];
        for (name, expected, work) in cases {
            let ms = median_ms(&[expected.into()], work, |result| vec![result.decrypt($key)]);
            $rows.push((format!("{name}{}", $bits), ms));
        }
    };
}

/// The algorithms of the samples of the same names in programs/.
fn programs(rows: &mut Vec<(String, f64)>, key: &ClientKey) {
    let bytes = [90u8, 14, 233, 7, 61].map(|byte| FheUint8::encrypt(byte, key));
    let read_bytes = |values: &Vec<FheUint8>| values.iter().map(|value| value.decrypt(key)).collect();
    let largest = || vec![bytes.iter().cloned().reduce(|best, next| best.max(&next)).unwrap()];
    rows.push(("maximum".into(), median_ms(&[233], largest, read_bytes)));

    let bubble = || {
        let mut values = bytes.to_vec();
        for i in (1..values.len()).rev().flat_map(|last| 0..last) {
            let out_of_order = values[i].gt(&values[i + 1]);
            let lower = out_of_order.select(&values[i + 1], &values[i]);
            values[i + 1] = out_of_order.select(&values[i], &values[i + 1]);
            values[i] = lower;
        }
        values
    };
    rows.push(("bubble_sort".into(), median_ms(&[7, 14, 61, 90, 233], bubble, read_bytes)));

    let squares = || bytes.iter().cloned().map(FheUint16::cast_from).map(|word| &word * &word).sum::<FheUint16>();
    rows.push(("sum_of_squares".into(), median_ms(&[66355 % 65536], squares, |total| vec![total.decrypt(key)])));

    let (a, b) = (FheUint64::encrypt(0xff00_f0f0_1234_5678u64, key), FheUint64::encrypt(0x0f00_f0f1_1234_5679u64, key));
    let distance = || (&a ^ &b).count_ones();
    rows.push(("hamming".into(), median_ms(&[6], distance, |count: &FheUint32| vec![count.decrypt(key)])));

    let bids = [300u16, 4100, 7, 5200, 1200, 950, 0, 999].map(|bid| FheUint16::encrypt(bid, key));
    let auction = || {
        (1..bids.len()).fold((bids[0].clone(), FheUint8::encrypt_trivial(0u8)), |(price, winner), i| {
            let higher = bids[i].gt(&price);
            (higher.select(&bids[i], &price), higher.select(&FheUint8::encrypt_trivial(i as u8), &winner))
        })
    };
    let ms = median_ms(&[5200, 3], auction, |(price, winner)| vec![price.decrypt(key), winner.decrypt(key)]);
    rows.push(("auction".into(), ms));
}

fn main() {
    let (key, server_key) = tfhe::generate_keys(tfhe::ConfigBuilder::default());
    tfhe::set_server_key(server_key);
    let mut rows = Vec::new();
    instructions!(rows, &key, FheUint8, 8, 187u8, 22u8);
    instructions!(rows, &key, FheUint16, 16, 40_961u16, 777u16);
    programs(&mut rows, &key);
    let members: Vec<String> = rows.iter().map(|(name, ms)| format!("\"{name}\": {ms:.1}")).collect();
    println!("{{{}}}", members.join(", "));
}
