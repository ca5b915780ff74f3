"""Nothing in the registry escapes the oracles, the public API or the digest."""

import inspect
import pickle

import digest
import numpy as np
import pytest
from conformance.cases import each_function, each_operation, generator, mix, options
from oracles.catalogue import CATALOGUE, entry
from support import NATIVE, PUBLIC, REGISTERED, TIMES, parameters, spelt

import ascan


@each_operation
def test_it_has_an_oracle(name):
    assert (entry(name).through is None) == (name in PUBLIC)


def test_no_oracle_outlives_its_operation():
    assert not CATALOGUE.keys() - REGISTERED


@each_function
def test_the_suite_exercises_just_the_parameters_of_the_signature(name):
    rng = generator(name)
    calls = [mix(name, rng, having=option) for option in options(name)]
    drawn = {key for args in calls for key in spelt(name, args)}
    assert drawn | entry(name).options == set(parameters(name))


@each_function
def test_it_is_exported_documented_and_pickled_by_name(name):
    function = getattr(ascan, name)
    assert name in ascan.__all__
    assert function.__name__ == name
    assert pickle.loads(pickle.dumps(function)) is function
    assert f"{name}(" in inspect.getdoc(function)  # an example
    kinds = {one.kind for one in parameters(name).values()}
    assert kinds == {inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY}


@each_function
def test_a_call_that_does_not_fit_gets_the_error_of_python(name):
    function, first = getattr(ascan, name), next(iter(parameters(name)))
    with pytest.raises(TypeError, match=rf"{name}\(\) missing \d required .* '{first}'"):
        function()
    with pytest.raises(TypeError, match="unexpected keyword argument 'axes'"):
        function([1], axes=0)
    with pytest.raises(TypeError, match=f"multiple values for argument '{first}'"):
        function([1], **{first: [1]})
    with pytest.raises(TypeError, match="positional arguments but 9 were given"):
        function(*range(9))


def test_even_the_quick_digest_has_each_function_in_each_of_its_types():
    with np.errstate(all="ignore"):
        found = {(name, x.dtype) for x in digest.inputs(True) for name, _ in digest.results(x)}
    wanted = {(name, t) for name in PUBLIC for t in NATIVE + TIMES if entry(name).takes(t)}
    assert not wanted - found
