import io
import random

from traces.store.ranges import RangeReader


def test_any_seeks_and_reads_give_what_a_file_would():
    chance = random.Random(5)
    content = chance.randbytes(700_000)

    def fetch(position, length):
        assert 0 < length <= len(content) - position
        return content[position : position + chance.randint(1, length)]

    ours, real = io.BufferedReader(RangeReader(len(content), fetch, content[:1000])), io.BytesIO(content)
    for _ in range(300):
        if chance.random() < 0.5:
            place = chance.choice([(chance.randrange(800_000), 0), (-chance.randrange(9000), io.SEEK_END)])
            assert ours.seek(*place) == real.seek(*place)
        wanted = chance.choice([-1, 0, 1, 52, 9000, 300_000])
        assert ours.read(wanted) == real.read(wanted)


def test_a_file_that_is_read_in_order_takes_few_trips():
    trips = []
    reader = RangeReader(40 << 20, lambda position, length: trips.append(length) or bytes(length))
    while reader.read(1 << 16):
        pass
    assert (sum(trips), len(trips) < 15, max(trips)) == (40 << 20, True, 4 << 20)
