import sys

from agentweb.core.caches import MB, OVERSIZED_LAST_S, Cache, PackedText, cached, expire_all


def held(cache, keys):
    return [key for key in keys if cache.get(key) is not None]


def test_a_cache_drops_the_least_recently_used_for_bytes_and_for_number():
    cache = Cache(100, 4)
    for key in "ab":
        cache.put(key, key, 40)
    cache.get("a")
    cache.put("c", "c", 40)
    assert held(cache, "abc") == ["a", "c"]

    for key in "defgh":
        cache.put(key, key, 1)
    assert held(cache, "acdefgh") == list("efgh")


def test_the_latest_two_oversized_values_stay_while_they_are_used():
    now = [0.0]
    cache = Cache(100, 4, lambda: now[0])
    cache.put("small", 1, 10)
    for key in "abc":
        cache.put(key, key, 1000)
    assert held(cache, "abc") == ["b", "c"]

    now[0] += OVERSIZED_LAST_S - 1
    cache.get("c")
    now[0] += 2
    assert expire_all() >= 1
    assert held(cache, ["b", "c", "small"]) == ["c", "small"]


def test_a_cached_function_is_bounded_by_the_length_of_its_texts():
    calls = []
    function = cached(100, 10, bytes_per_character=10)(calls.append)

    for text in ("aaaa", "aaaa", "bbbb", "cccc", "aaaa"):
        function(text)

    assert calls == ["aaaa", "bbbb", "cccc", "aaaa"]


def test_a_long_text_is_kept_small_and_comes_back_whole():
    text = "<node text='é\ud83d'/>" * MB
    packed = PackedText(text)

    assert (str(packed) == text, sys.getsizeof(packed) < MB) == (True, True)
