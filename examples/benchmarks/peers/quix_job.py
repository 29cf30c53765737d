"""`state` as a Quix Streams application: python3 quix_job.py BROKER SOURCE SINK STATE_FOLDER."""

import sys

from quixstreams import Application, State


def count(word: str, state: State) -> str:
    n = state.get("n", 0) + 1
    state.set("n", n)
    return f"{word}\t{n}"


def main(broker: str, source: str, sink: str, folder: str) -> None:
    app = Application(
        broker,
        consumer_group=f"quix-{sink}",
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=1.0,
        state_dir=folder,
        # A commit is only made between polls, so a long one would delay the last.
        consumer_poll_timeout=0.05,
        consumer_extra_config={
            "heartbeat.interval.ms": 100,  # The second process gets its partition at once.
            "fetch.queue.backoff.ms": 10,  # The default rests for 1 s whenever its queue is full.
        },
        producer_extra_config={"linger.ms": 100},  # Results wait for the commit anyway.
    )
    words = app.dataframe(app.topic(source, value_deserializer="str"))
    words.apply(count, stateful=True).to_topic(app.topic(sink, value_serializer="str"))
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
