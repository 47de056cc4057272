import ctypes

from skmanifoldtopo._utils._compiled._interrupt import _is_whole


def test_a_tuple_with_an_empty_slot_is_noticed_at_any_depth():
    new_tuple = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_ssize_t)(
        ("PyTuple_New", ctypes.pythonapi)
    )
    answers = _is_whole(new_tuple(2)), _is_whole([(1, 2), (3, new_tuple(1))])
    assert answers == (False, False)
    assert _is_whole([(1, None), (), 2.0])
