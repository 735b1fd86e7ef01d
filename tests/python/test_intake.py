import asyncio

from muster._host.intake import Intake


def test_a_crowd_is_parsed_over_several_turns_in_order():
    async def main():
        intake, parsed = Intake(), []
        for number in range(100):
            intake.offer(lambda data: parsed.append(data[0]), bytes([number]))
        counts = [len(parsed)]
        for _ in range(3):
            await asyncio.sleep(0)
            counts.append(len(parsed))
        assert counts == [32, 64, 96, 100]
        assert parsed == list(range(100))

    asyncio.run(main())


def test_a_second_read_or_a_flush_ends_the_wait():
    async def main():
        intake, upload, other = Intake(), bytearray(), bytearray()
        for _ in range(32):
            intake.offer(lambda data: None, b"")
        intake.offer(upload.extend, b"head ")
        intake.offer(other.extend, b"request")
        intake.offer(upload.extend, b"body")
        assert (upload, other) == (b"head body", b"")
        intake.flush()
        await asyncio.sleep(0)
        assert (upload, other) == (b"head body", b"request")

    asyncio.run(main())
