"""Trains a classifier on scikit-learn's wine data, writes it as assembly, and classifies encrypted wines.

usage: python python/examples/classify_wine.py [RECORDS] [PROGRAM.lasm]

The data are S. Aeberhard's and M. Forina's, from the UCI Machine Learning Repository: 13 measurements of 178
wines from three cultivars.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

import lutra

FEATURE_SCALE = 24  # Steps of a signed byte in one standard deviation.
LARGEST_WEIGHT = 15  # With 13 features, no score can then leave a signed word.


def quantise(features: Any) -> Any:
    return np.clip(np.rint(features * FEATURE_SCALE), -128, 127).astype(int)


def write_program(model: LogisticRegression) -> str:
    scale = LARGEST_WEIGHT / np.abs(model.coef_).max()
    weights = np.rint(model.coef_ * scale).astype(int)
    biases = np.rint(model.intercept_ * scale * FEATURE_SCALE).astype(int)
    return f"""\
; A linear classifier: the class with the highest score wins.
.input  i8  features[{weights.shape[1]}]
.output u8  class
.const  i8  weights[] = {", ".join(map(str, weights.flat))}
.const  i16 biases[] = {", ".join(map(str, biases))}
.alias  k = r0
.alias  i = r1
.alias  weight = r2
.alias  score = w0
.alias  best = w1

        mov   best, -32768
classes:
        ld    score, biases[k]
        mov   i, 0
1:      ld    r3, features[i]
        ld    r4, weights[weight]
        smulw w2, r3, r4
        add   score, score, w2
        add   weight, weight, 1
        add   i, i, 1
        blt   i, len(features), 1b
        bsle  score, best, 2f
        mov   best, score
        st    class, k
2:      add   k, k, 1
        blt   k, len(biases), classes
"""


def main() -> None:
    features, classes = load_wine(return_X_y=True)
    train, test, known, truth = train_test_split(features, classes, test_size=0.4, random_state=0)
    count = int(sys.argv[1]) if len(sys.argv) > 1 else len(test)
    scaler = StandardScaler().fit(train)
    test, truth = scaler.transform(test)[:count], truth[:count]
    model = LogisticRegression().fit(scaler.transform(train), known)
    source = write_program(model)
    if len(sys.argv) > 2:
        Path(sys.argv[2]).write_text(source)

    program, keys = lutra.assemble(source), lutra.keygen()
    result = lutra.run(program, keys.server, keys.secret.encrypt(program, features=quantise(test)))
    answers = np.array([record["class"] for record in keys.secret.decrypt(result)])
    assert result.statistics is not None
    print(f"records: {len(test)}")
    print(f"right in the clear: {np.sum(model.predict(test) == truth)}")
    print(f"right encrypted: {np.sum(answers == truth)}")
    print(f"the same as the clear model: {np.sum(answers == model.predict(test))}")
    print(f"ms a record: {1000 * result.statistics['seconds'] / len(test):.0f}")


if __name__ == "__main__":
    main()
