import numpy as np
import onnx
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

import lutra
from lutra.models import ModelError, _pairs, convert
from lutra.models._features import MOST_BITS
from lutra.models._import import import_model
from lutra.models._source import Source
from lutra.models._weights import BitWeights

pytestmark = pytest.mark.filterwarnings("ignore:.*clamped", "ignore::sklearn.exceptions.ConvergenceWarning")

WINES, CULTIVARS = load_wine(return_X_y=True, as_frame=True)
TRAIN, TEST, KNOWN, _ = train_test_split(WINES, CULTIVARS, test_size=0.4, random_state=0)
NAMES = np.array(["Barolo", 'Grigno, "lino"', "Barbera"])


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def column(program, name, x):
    return np.array([record[name] for record in lutra.simulate(program, x=x)])


@pytest.mark.parametrize(
    "estimator, classes",
    [
        (DecisionTreeClassifier(random_state=0), NAMES[KNOWN]),
        (scaled(RandomForestClassifier(9, random_state=0)), KNOWN == 1),
        (GradientBoostingClassifier(n_estimators=8, random_state=0), KNOWN % 2),
        (XGBClassifier(n_estimators=8), KNOWN),
        (scaled(XGBClassifier(n_estimators=8)), KNOWN // 2),
        (LGBMClassifier(n_estimators=8, verbose=-1), KNOWN % 2 * 7 - 3),
        (scaled(LogisticRegression()), NAMES[KNOWN]),
        (
            make_pipeline(make_column_transformer((MinMaxScaler(), ["hue", "proline"])), LinearSVC()),
            KNOWN > 0,
        ),
        (scaled(MLPClassifier((6,), "tanh", solver="lbfgs", random_state=0)), KNOWN % 2),
        (scaled(MLPClassifier((6, 5), solver="lbfgs", random_state=0)), KNOWN),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_classifier_keeps_its_labels(estimator, classes):
    program = convert(estimator.fit(TRAIN, classes), TRAIN)
    assert program.agreement == np.mean(column(program, "label", TRAIN) == estimator.predict(TRAIN)) >= 0.99
    # The columns are matched by name.
    assert np.mean(column(program, "label", TEST.iloc[:, ::-1]) == estimator.predict(TEST)) >= 0.97


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(),
        RandomForestRegressor(5, max_depth=3, random_state=0),
        XGBRegressor(n_estimators=5, max_depth=3),
        LGBMRegressor(n_estimators=5, verbose=-1),
        scaled(MLPRegressor(hidden_layer_sizes=(4,), solver="lbfgs", random_state=0)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_regressor_keeps_its_values(estimator):
    features, alcohol = TRAIN.to_numpy()[:, 1:], TRAIN["alcohol"]
    program = convert(estimator.fit(features, alcohol), features, tolerance=0.02)
    assert np.mean(np.abs(column(program, "value", features) - estimator.predict(features)) <= 0.02) >= 0.99


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_unit_or_a_result_that_never_varies_keeps_its_value():
    features = StandardScaler().fit_transform(TRAIN)
    network = MLPRegressor(hidden_layer_sizes=(4,), solver="lbfgs", random_state=0).fit(features, KNOWN)
    network.coefs_[0][:, 0], network.intercepts_[0][0] = 1e-30, 0.5
    program = convert(network, features, tolerance=0.05)
    assert np.mean(np.abs(column(program, "value", features) - network.predict(features)) <= 0.05) >= 0.99
    constant = convert(Ridge().fit(features, np.full(len(features), 7.5)), features, tolerance=0.01)
    assert column(constant, "value", features[:2]) == pytest.approx(7.5, abs=0.01)


def test_scores_come_if_asked_and_less_agreement_costs_less():
    fitted = scaled(LogisticRegression()).fit(TRAIN, KNOWN)
    scores = column(convert(fitted, TRAIN, scores=True, tolerance=0.05, agreement=1), "scores", TRAIN)
    assert np.abs(scores - fitted.decision_function(TRAIN)).max() <= 0.05
    rough, fine = (lutra.cost(convert(fitted, TRAIN, agreement=share)) for share in (0.8, 0.99))
    assert rough["cmuxes"] < fine["cmuxes"]


def test_a_short_linear_model_gives_its_label_with_no_refresh(keys):
    program = convert(scaled(LogisticRegression()).fit(TRAIN, KNOWN == 1), TRAIN)
    assert lutra.cost(program)["blind_rotations"] == 0
    result = lutra.run(program, keys.server, keys.secret.encrypt(program, x=TEST[:8]))
    assert keys.secret.decrypt(result) == lutra.simulate(program, x=TEST[:8])


def test_a_small_network_refreshes_only_its_units_and_its_matches(keys):
    fitted = scaled(MLPClassifier((6,), solver="lbfgs", random_state=0)).fit(TRAIN, KNOWN)
    program = convert(fitted, TRAIN)
    assert lutra.cost(program)["blind_rotations"] <= 6 * 3 + 2
    result = lutra.run(program, keys.server, keys.secret.encrypt(program, x=TEST[:3]))
    assert keys.secret.decrypt(result) == lutra.simulate(program, x=TEST[:3])


@pytest.mark.parametrize("classes", [2, 3, 4, 7, 10])
def test_the_knockout_takes_the_highest_score_and_is_predicted_where_leads_go_in_a_circle(classes):
    firsts, seconds = _pairs.pairs_of(classes)
    source = Source()
    source.declare(f".input u8 x[{len(firsts)}]")
    _pairs.write_label(source, range(classes), "x")
    program, scores, leads = (
        lutra.assemble(source=source.text()),
        normal(50, classes),
        normal(49, len(firsts)),
    )
    signs = (scores[:, seconds] > scores[:, firsts]).astype(int)
    assert column(program, "label", signs).tolist() == scores.argmax(axis=1).tolist()
    wanted = _pairs.scores_of(leads).argmax(axis=1)
    assert column(program, "label", (leads > 0).astype(int)).tolist() == wanted.tolist()


def test_weights_make_up_for_each_others_rounding_on_new_records():
    values = (normal(2000, 1) + 0.3 * normal(2000, 20) > 0).astype(np.uint16) << (MOST_BITS - 1)
    bits, exact = (values > 0) - 0.5, normal(8, 20).astype(float)
    spread = sparse.csr_matrix(np.kron(exact, np.eye(MOST_BITS)[:1]))
    fitted = BitWeights(spread, values[:1000], bits[:1000] @ exact.T).rounded(np.ones(8), np.zeros(8))
    plain, careful = (
        np.std(bits[1000:] @ (whole - exact).T) for whole in (exact.round(), fitted.toarray()[:, ::MOST_BITS])
    )
    assert careful < 0.7 * plain


def graph(nodes, shape, **weights):
    """Each node is an operator, its inputs, its output and its attributes."""
    made = [
        helper.make_node(name, inputs.split(), [output], **options) for name, inputs, output, options in nodes
    ]
    given = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, *shape])]
    result = [helper.make_tensor_value_info(nodes[-1][2], TensorProto.FLOAT, None)]
    constants = [numpy_helper.from_array(value, name) for name, value in weights.items()]
    return helper.make_model(helper.make_graph(made, "test", given, result, constants))


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


WINDOW = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 1, 1]}


@pytest.mark.parametrize(
    "nodes",
    [
        [("Conv", "x k b", "y", {"strides": [2, 1], "pads": [1, 0, 0, 2], "dilations": [1, 2], "group": 2})],
        [("Conv", "x k", "y", {"auto_pad": "SAME_UPPER", "group": 2})],
        [("AveragePool", "x", "y", WINDOW)],
        [("AveragePool", "x", "y", WINDOW | {"count_include_pad": 1})],
        [("Relu", "x", "r", {}), ("MaxPool", "r", "m", WINDOW), ("Tanh", "m", "y", {})],
        [
            ("Abs", "x", "r", {}),
            ("MaxPool", "r", "y", {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}),
        ],
        [
            ("BatchNormalization", "x b b b v", "n", {}),
            ("Gelu", "n", "g", {}),
            ("GlobalAveragePool", "g", "y", {}),
        ],
        [("Sigmoid", "x", "s", {}), ("Mul", "x s", "m", {}), ("Sub", "m x", "y", {})],
        [
            ("Transpose", "x", "t", {"perm": [0, 2, 3, 1]}),
            ("PRelu", "t b", "p", {}),
            ("MatMul", "p m", "y", {}),
        ],
        [("Elu", "x", "e", {}), ("Concat", "x e", "c", {"axis": 1}), ("HardSwish", "c", "y", {})],
    ],
    ids=lambda nodes: "-".join(node[0] for node in nodes),
)
def test_operators_match_the_reference(nodes):
    proto = graph(nodes, (4, 5, 5), k=normal(4, 2, 2, 2), b=normal(4), v=normal(4) ** 2, m=normal(4, 3))
    x = normal(3, 4, 5, 5)
    wanted = ReferenceEvaluator(proto).run(None, {"x": x})[0].reshape(3, -1)
    assert import_model(proto, (), None).body.scores(x.reshape(3, -1)) == pytest.approx(wanted, abs=1e-4)


def test_a_convolutional_network_comes_from_a_file(tmp_path):
    nodes = [
        ("Conv", "x k", "c", {}),
        ("Relu", "c", "r", {}),
        ("MaxPool", "r", "p", {"kernel_shape": [2, 2], "strides": [2, 2]}),
        ("Flatten", "p", "f", {}),
        ("Gemm", "f w", "y", {"transB": 1}),
    ]
    proto, images = graph(nodes, (1, 5, 5), k=normal(2, 1, 2, 2), w=normal(3, 8)), normal(100, 1, 5, 5)
    onnx.save(proto, tmp_path / "net.onnx")
    program = convert(tmp_path / "net.onnx", images, labels=NAMES)
    wanted = NAMES[ReferenceEvaluator(proto).run(None, {"x": images})[0].argmax(axis=1)]
    assert np.mean(column(program, "label", images) == wanted) >= 0.99


def test_what_cannot_be_converted_is_named(tmp_path):
    with pytest.raises(ModelError, match="SVMClassifier"):
        convert(SVC().fit(TRAIN, KNOWN), TRAIN)
    with pytest.raises(ModelError, match="Sin"):
        convert(graph([("Sin", "x", "y", {})], (2,)), normal(9, 2))
    with pytest.raises(ModelError, match="fitted"):
        convert(Ridge(), TRAIN)
    with pytest.raises(ModelError, match="13 features, but the samples have 2"):
        convert(Ridge().fit(TRAIN, KNOWN), normal(9, 2))
    (tmp_path / "bad.onnx").write_text("not a model")
    with pytest.raises(lutra.FileError, match="not an ONNX model"):
        convert(tmp_path / "bad.onnx", TRAIN)


def test_a_client_encrypts_a_table_without_the_model(keys, command, tmp_path):
    fitted = DecisionTreeClassifier(random_state=0).fit(TRAIN, NAMES[KNOWN])
    program = convert(fitted, TRAIN)
    assert 0 < program.seconds < float("inf") and "agrees on" in repr(program)
    program.save(tmp_path / "model.lobj")
    keys.save(tmp_path)
    TRAIN[:5].rename(columns=lambda name: name.title().replace("_", " ")).to_csv(tmp_path / "wines.csv")
    command("asm", "model.lobj", "--interface", "-o", "form.lobj")
    assert b"csel" not in (tmp_path / "form.lobj").read_bytes()
    with pytest.raises(lutra.ProgramError, match="only an interface"):
        lutra.simulate(lutra.assemble(tmp_path / "form.lobj"), x=TEST)
    command("encrypt", "form.lobj", "--key", "public.key", "--inputs", "wines.csv", "-o", "in.ct")
    command("run", "model.lobj", "--key", "server.key", "in.ct", "-o", "out.ct")
    labels = [record["label"] for record in keys.secret.decrypt(lutra.Ciphertext.load(tmp_path / "out.ct"))]
    assert labels == fitted.predict(TRAIN[:5]).tolist()
    printed = command(
        "decrypt", "--key", "secret.key", "out.ct", "--csv", "--beside", "wines.csv"
    ).splitlines()
    assert printed[0].endswith(",Proline,label") and printed[1].startswith(f"{TRAIN.index[0]},")
