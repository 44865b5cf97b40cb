import pytest
from harness import Server, refused

import lutra


def test_an_auction_joins_its_providers_into_one_record(shared, alice, keys):
    auction, bids = alice.program("auction"), [300, 4100, 7, 5200, 1200, 5100, 0]
    collection = alice.open_collection(auction, keys.server, [f"bids[{index}]" for index in range(8)])
    providers = [shared.client(token) for token in collection.tokens]

    def bid(values):
        return keys.public.encrypt(auction, values, partial=True)

    refused(422, "no provider has given", alice.run, auction, collection)
    refused(
        422, r"for bids\[0\], but the file also gives bids\[1\]", providers[0].provide, bid({"bids[1]": 1})
    )
    refused(422, "also gives", providers[0].provide, bid({"bids": [9] * 8}))
    for index, amount in enumerate(bids):
        providers[index].provide(bid({f"bids[{index}]": amount}))
    refused(422, r"no file gives the input bids\[7\]", alice.run, auction, collection)
    assert collection.status()["missing"] == [7] and collection.status()["open"]
    result = alice.run(auction, collection, bid({"bids[7]": 0}))
    assert keys.secret.decrypt(result) == {"price": 5200, "winner": 3}
    refused(409, "closed", providers[7].provide, bid({"bids[7]": 9999}))


def test_a_ballot_has_a_record_for_each_provider(shared, alice, keys):
    ballot = alice.program("ballot")
    collection = alice.open_collection(ballot, keys.server, ["choice"] * 4)
    voters = [shared.client(token) for token in collection.tokens]
    votes = [keys.public.encrypt(ballot, choice=choice, partial=True) for choice in (1, 2, 1)]
    empty = keys.secret.encrypt(ballot, tally=[0] * 4, partial=True)
    foreign = keys.public.encrypt(lutra.assemble(source=".input u16 choice"), choice=1)
    refused(
        422, "2 records", voters[0].provide, keys.public.encrypt(ballot, [{"choice": 1}] * 2, partial=True)
    )
    refused(422, "also gives tally", voters[0].provide, keys.public.encrypt(ballot, choice=1, tally=[9] * 4))
    refused(422, "another program", voters[0].provide, foreign)
    refused(422, "this is a result", voters[0].provide, alice.run(ballot, empty, votes[0]))
    for voter, vote in zip(voters, votes, strict=False):
        voter.provide(vote)
    voters[0].provide(votes[0])
    refused(409, "already given", voters[0].provide, votes[1])
    assert keys.secret.decrypt(alice.run(ballot, collection, empty, fold=True)) == {"tally": [0, 2, 1, 0]}
    collection.delete()
    refused(401, "not known", voters[3].provide, votes[0])


def test_a_providers_token_does_nothing_else(shared, alice, keys):
    token = alice.open_collection("copy", keys.server, ["x"]).tokens[0]
    for path, methods in shared.ask("GET", "/openapi.json")[1]["paths"].items():
        for method in methods if path not in ("/health", "/input") else ():
            assert shared.ask(method.upper(), path.replace("{", "").replace("}", ""), token=token)[0] == 403
    assert shared.ask("PUT", "/input")[0] == 403


def test_a_collection_that_could_not_run_is_not_opened(shared, alice, keys):
    for providers, cause in [
        ([], "from 1 to"),
        (["bids[0]", []], "something to give"),
        (["bids[8]"], "not a secret input"),
        (["bids", "bids[3]"], r"two providers give bids\[3\]"),
    ]:
        refused(422, cause, alice.open_collection, "auction", keys.server, providers)
    for body in (b"", b"{", b'{"program": "auction"}'):
        assert shared.ask("POST", "/collections", body)[0] == 422


def test_a_release_is_checked_before_any_work(alice, keys):
    inputs = keys.secret.encrypt(alice.program("copy"), x=1)
    refused(422, "no output 'z'", alice.run, "copy", inputs, release=["z"])
    refused(422, "needs a key with trustees", alice.run, "copy", inputs, release=True)


@pytest.mark.full
def test_trustees_open_only_the_winner(tmp_path, keys):
    shared = lutra.keygen(trustees=3, quorum=2)
    with Server(tmp_path) as server:
        alice = server.client()
        alice.add_key(shared.server)
        auction = alice.program("auction")
        collection = alice.open_collection(auction, shared.server, [f"bids[{index}]" for index in range(8)])
        stranger = keys.public.encrypt(auction, {"bids[0]": 1}, partial=True)
        refused(422, "different key", server.client(collection.tokens[0]).provide, stranger)
        for index, token in enumerate(collection.tokens):
            bid = shared.public.encrypt(auction, {f"bids[{index}]": index * 3 % 8}, partial=True)
            server.client(token).provide(bid)
        seen = []
        release = alice.run(auction, collection, release=["winner"], progress=seen.append)
        parts = [lutra.approve(trustee, release) for trustee in shared.trustees[1:]]
        assert lutra.combine(release, *parts) == {"winner": 5}
        assert seen == sorted(seen)
        status, answer = server.ask("POST", "/keys", bytes(shared.trustees[0]))
        assert status == 422 and "secret key" in answer["detail"]
