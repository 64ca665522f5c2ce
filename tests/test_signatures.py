"""`help()` shows every keyword, and the defaults that it shows are the real ones."""

import inspect
import pydoc
from collections import defaultdict

import pytest
from scenes import scene, small

import subspan
import subspan.distributed

TRACK = [small(scene(2, shot), 10) for shot in range(60, 63)]

# Where a shared name has another default, and why.
OTHER_DEFAULTS = {
    # None runs every method that applies, or leaves the choice to it.
    "compare": {"method": None, "kernel": None},
    # None leaves the choice to the experiment, or to the gallery that is evaluated.
    # Its sizes are a list of those to try.
    "evaluate": dict.fromkeys(["center", "background", "cut_out", "trim", "either_polarity"])
    | {"sizes": ()},
    # None keeps what the watch was started with.
    "Watch.update": {"channels": None},
    # These follow the first paper.
    "fit_subspace": {"rank": 6, "center": True},
    "hallucinate": {"method": "hallucinate"},
    # A picture is far more work than a query.
    "find_many": {"batch_size": 8},
}


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("subspan.")


def public_calls():
    things = [getattr(subspan, name) for name in [*subspan.__all__, "SubspaceClassifier"]]
    for module in subspan.morphing, subspan.distributed:
        things += [
            thing
            for name, thing in inspect.getmembers(module, inspect.isfunction)
            if thing.__module__ == module.__name__ and not name.startswith("_")
        ]
    calls = {thing.__name__: thing for thing in things if inspect.isfunction(thing)}
    for kind in filter(inspect.isclass, things):
        calls |= {
            f"{kind.__name__}.{name}": call
            for name, call in inspect.getmembers(kind, inspect.isroutine)
            if is_ours(call) and (name == "__init__" or not name.startswith("_"))
        }
    return calls


CALLS = public_calls()


def defaults(call):
    parameters = inspect.signature(call).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def test_no_public_call_hides_its_keywords_or_their_types():
    assert {"Gallery.__init__", "Gallery.create", "identify_many", "group"} <= CALLS.keys()
    faults = [
        f"{name}: {parameter}"
        for name, call in CALLS.items()
        for parameter in inspect.signature(call).parameters.values()
        if parameter.kind is parameter.VAR_KEYWORD
        or (parameter.annotation is parameter.empty and parameter.name != "self")
    ]
    assert faults == []


def test_calls_agree_on_the_defaults_of_shared_keywords():
    seen = defaultdict(dict)
    for name, call in CALLS.items():
        if name.endswith(".__init__") and not name.startswith(("Gallery.", "SubspaceClassifier.")):
            continue  # a result, which callers do not make
        other = OTHER_DEFAULTS.get(name, {})
        assert other.items() <= defaults(call).items()
        for keyword, default in defaults(call).items():
            if keyword not in other:
                seen[keyword][repr(default)] = name
    assert {keyword: calls for keyword, calls in seen.items() if len(calls) > 1} == {}


@pytest.mark.parametrize(
    ("pick", "arguments", "result"),
    [
        (lambda _: subspan.Gallery, [], lambda made: made.settings),
        (lambda g: g.identify, [TRACK], lambda answer: answer),
        (lambda g: g.find, [scene(2)], list),
        (lambda _: subspan.compare, [TRACK, [scene(2), scene(2, 1)]], lambda found: found),
        (lambda _: subspan.group, [[*TRACK, scene(3)]], list),
    ],
    ids=["Gallery", "identify", "find", "compare", "group"],
)
def test_passing_the_defaults_changes_nothing(gallery, pick, arguments, result):
    call = pick(gallery)
    assert result(call(*arguments, **defaults(call))) == result(call(*arguments))


def test_the_papers_methods_have_the_defaults_that_are_shown(gallery):
    shown = defaults(gallery.identify) | {"method": "hallucinate"}
    assert gallery.identify(TRACK, **shown) == gallery.identify(TRACK, method="hallucinate")


def test_the_defaults_are_those_of_the_command(run):
    for command, call, keyword in [
        ("identify", subspan.Gallery.identify, "top"),
        ("find", subspan.Gallery.find, "false_finds"),
    ]:
        after_flag = run(command, "--help").stdout.split(f"  --{keyword.replace('_', '-')} <")[1]
        assert after_flag.split("[default: ")[1].startswith(f"{defaults(call)[keyword]}]")


def test_help_gives_each_keyword_with_its_type_default_and_meaning():
    text = pydoc.render_doc(subspan.Gallery, renderer=pydoc.plaintext)
    assert "top: int = 5" in text
    assert "top: how many matches to give." in text
    assert "**" not in text


def test_a_keyword_that_is_not_shown_is_refused(gallery):
    with pytest.raises(TypeError, match="'sizes'"):
        gallery.identify(TRACK, sizes=8)
    with pytest.raises(TypeError, match="'top'"):
        subspan.evaluate(gallery, top=1)
