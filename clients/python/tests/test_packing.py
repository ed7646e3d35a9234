from gridbroker import Resources, _site
from gridbroker._packing import EAGER_TASKS, MAX_PACK_BYTES, MAX_PACK_CALLS, Call, Packer
from gridbroker._reports import Report


def report(word, call=0, seconds=0.0):
    return Report(word, call, seconds, b"", "")


def packer_with(count, max_tasks=1000, arguments=b""):
    packer = Packer(max_tasks)
    for number in range(1, count + 1):
        packer.add(Call(number, b"", arguments, Resources()))
    return packer


def sent(packer):
    return list(iter(packer.next_pack, None))


def time_first_call(packer, seconds):
    pack = packer.next_pack()
    packer.take_reports(pack, [report(_site.STARTED, 1), report(_site.RETURNED, 1, seconds)])
    assert packer.end(pack) == []


def test_a_few_calls_go_alone_until_one_is_timed():
    assert [len(pack.calls) for pack in sent(packer_with(100))] == [1] * EAGER_TASKS


def test_short_calls_share_tasks_and_long_ones_do_not():
    short, long = packer_with(1 + 5 * MAX_PACK_CALLS), packer_with(101, max_tasks=50)
    time_first_call(short, 1e-6)
    time_first_call(long, 2)
    assert [len(pack.calls) for pack in sent(short)] == [MAX_PACK_CALLS] * 5
    assert [len(pack.calls) for pack in sent(long)] == [1] * 50


def test_a_task_has_one_request_and_a_bounded_size():
    packer = packer_with(4, arguments=bytes(MAX_PACK_BYTES // 2))
    packer.add(Call(5, b"", b"", Resources(cores=2)))
    time_first_call(packer, 0)
    assert [list(pack.calls) for pack in sent(packer)] == [[2, 3], [4], [5]]


def test_a_task_that_overruns_gives_back_what_it_has_not_started():
    packer = packer_with(5)
    time_first_call(packer, 0)
    (pack,) = sent(packer)
    so_far = [report(_site.STARTED, 2), report(_site.RETURNED, 2), report(_site.STARTED, 3), report(_site.OVERRAN)]
    assert [outcome.call for outcome in packer.take_reports(pack, so_far)] == [2]
    assert not packer.wants_output(pack)
    assert [list(pack.calls) for pack in sent(packer)] == [[4], [5]]
    assert [outcome.call for outcome in packer.take_reports(pack, [*so_far, report(_site.RETURNED, 3)])] == [3]
    assert packer.end(pack) == [] and sent(packer) == []


def test_one_long_call_does_not_unpack_the_short_ones():
    packer = packer_with(1 + 10 * MAX_PACK_CALLS)
    time_first_call(packer, 0)
    pack = packer.next_pack()
    *short, long = pack.calls
    reports = [report(word, number) for number in short for word in (_site.STARTED, _site.RETURNED)]
    reports += [report(_site.STARTED, long), report(_site.OVERRAN), report(_site.RETURNED, long, 3600)]
    packer.take_reports(pack, reports)
    assert min(len(pack.calls) for pack in sent(packer)) > 20


def test_a_task_that_starts_no_call_fails_them_all():
    packer = packer_with(3)
    time_first_call(packer, 0)
    assert [call.number for call in packer.end(packer.next_pack())] == [2, 3]
    assert sent(packer) == []
