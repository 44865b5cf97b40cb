import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import lutra

PEOPLE = """
.state u64 id
.state char name[4]
.state u8 sex
.state bool smoker
.state u32 loan
.labels sex, "female", "male"
.scale loan, 0.01
"""


def echo(source, *values, **named):
    return lutra.simulate(lutra.assemble(source=source), *values, **named)


def test_wide_values_are_exact():
    largest = 2**64 - 1
    for given in (largest, np.uint64(largest), Decimal(largest), str(largest)):
        assert echo(".state u64 a", a=given) == {"a": largest}
    assert echo(".state i64 a", a=np.array([-(2**63), 2**53 + 1])) == [{"a": -(2**63)}, {"a": 2**53 + 1}]
    with pytest.raises(lutra.InputError, match="out of range"):
        echo(".state u64 a", a=largest + 1)
    cents = ".state u64 a\n.scale a, 0.01"
    assert echo(cents, a=19.99) == {"a": 19.99}
    assert echo(cents, a=Decimal("184467440737095516.15")) == {"a": Decimal("184467440737095516.15")}
    outputs = echo(".state f32 a[2]\n.state bool b\n.state char c[4]", a=[0.5, math.nan], b=np.True_, c=b"hi")
    assert outputs["a"][0] == 0.5 and math.isnan(outputs["a"][1])
    assert outputs["b"] is True and outputs["c"] == "hi"


def test_shapes_and_structures_are_nested():
    matrix = np.arange(6).reshape(2, 3)
    for given in (matrix, matrix.tolist(), matrix.ravel()):
        assert echo(".state u8 m[2][3]", m=given) == {"m": [[0, 1, 2], [3, 4, 5]]}
    assert len(echo(".state u8 m[2][3]", m=np.stack([matrix] * 4))) == 4
    with pytest.raises(lutra.InputError):
        echo(".state u8 m[2][3]", m=matrix.T)
    orders = {"orders": [{"price": 5, "who": "al"}, {"price": 7, "who": "bo"}]}
    assert echo(".state u16 orders[2].price\n.state char orders[2].who[4]", orders) == orders


def test_a_frame_is_a_table(keys):
    frame = pd.DataFrame(
        {
            "ID": [2**63 + 1, 2, 3],
            "Name": ["al", None, "cy"],
            "Sex": ["Male", "female", "other"],
            "Smoker": [True, False, True],
            "Loan": ["$42,338.00", None, "5"],
            "Note": ["", "", ""],
        }
    )
    program = lutra.assemble(PEOPLE)
    with (
        pytest.warns(match="'Note'"),
        pytest.raises(lutra.InputError, match=r"(?s)record 2: loan.*1 more row"),
    ):
        lutra.simulate(program, frame)
    with pytest.warns() as caught:
        inputs = keys.secret.encrypt(program, frame, missing={"loan": 0}, skip_bad_rows=True)
    assert any("record 3: warning: skipping" in str(warning.message) for warning in caught)
    result = lutra.run(program, keys.server, inputs)
    assert keys.secret.decrypt(result) == [
        {"id": 2**63 + 1, "name": "al", "sex": "male", "smoker": True, "loan": 42338},
        {"id": 2, "name": "", "sex": "female", "smoker": False, "loan": 0},
    ]
    joined = keys.secret.decrypt(result, beside=frame)
    assert joined["ID"].tolist() == joined["id"].tolist() == [2**63 + 1, 2]


def test_a_table_is_read_by_columns(tmp_path):
    (tmp_path / "pay.csv").write_text("Pay\n1.200\n3\n")
    for table in (tmp_path / "pay.csv", pd.DataFrame({"Pay": [1200, 3]})):
        assert echo(".state u32 pay[2]", columns=table, decimal=",") == {"pay": [1200, 3]}
    assert echo(".state u8 columns, missing", columns=1, missing=2) == {"columns": 1, "missing": 2}
