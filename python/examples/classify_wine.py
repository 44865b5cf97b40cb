"""Fits a classifier to scikit-learn's wine data, and classifies encrypted wines from their raw measurements.

usage: python python/examples/classify_wine.py [RECORDS] [PROGRAM.lobj]

The data are S. Aeberhard's and M. Forina's, from the UCI Machine Learning Repository: 13 measurements of 178
wines from three cultivars.
"""

import sys

import numpy as np
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lutra
import lutra.models


def main() -> None:
    features, classes = load_wine(return_X_y=True)
    train, test, known, truth = train_test_split(features, classes, test_size=0.4, random_state=0)
    count = int(sys.argv[1]) if len(sys.argv) > 1 else len(test)
    test, truth = test[:count], truth[:count]
    fitted = make_pipeline(StandardScaler(), LogisticRegression()).fit(train, known)

    program, keys = lutra.models.convert(fitted, train), lutra.keygen()
    print(program)
    if len(sys.argv) > 2:
        program.save(sys.argv[2])
    result = lutra.run(program, keys.server, keys.secret.encrypt(program, x=test))
    answers = np.array([record["label"] for record in keys.secret.decrypt(result)])

    assert result.statistics is not None
    print(f"records: {len(test)}")
    print(f"right in the clear: {np.sum(fitted.predict(test) == truth)}")
    print(f"right encrypted: {np.sum(answers == truth)}")
    print(f"the same as the clear model: {np.sum(answers == fitted.predict(test))}")
    print(f"ms a record: {1000 * result.statistics['seconds'] / len(test):.0f}")


if __name__ == "__main__":
    main()
