"""One work on PyFlink's local cluster: python3 flink_job.py WORK SOURCE SINK [BROKER]."""

import os
import sys
import uuid
from pathlib import Path

from pyflink.common import Configuration, Types, WatermarkStrategy
from pyflink.common.serialization import SerializationSchema, SimpleStringSchema
from pyflink.datastream import MapFunction, RuntimeContext, StreamExecutionEnvironment
from pyflink.datastream.connectors import DeliveryGuarantee
from pyflink.datastream.connectors.file_system import FileSink
from pyflink.datastream.connectors.kafka import (
    KafkaRecordSerializationSchema,
    KafkaSink,
    KafkaSource,
)
from pyflink.datastream.formats.csv import CsvBulkWriters, CsvRowSerializationSchema, CsvSchema
from pyflink.datastream.state import ValueStateDescriptor
from pyflink.table import ChangelogMode, Schema, StreamTableEnvironment
from pyflink.table.udf import udf

SETTINGS = {
    "parallelism.default": "2",
    "execution.checkpointing.mode": "EXACTLY_ONCE",
    "execution.checkpointing.interval": "1 s",
    "execution.checkpointing.dir": Path("checkpoints").resolve().as_uri(),
    "restart-strategy.type": "none",  # A failure should end the run, not slow it.
    "pipeline.object-reuse": "true",  # No copies between chained operators.
    # Counts are combined before the shuffle. A checkpoint ends a batch, so this adds no latency.
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "1 s",
    "table.exec.mini-batch.size": "100000",
    "table.optimizer.agg-phase-strategy": "TWO_PHASE",
    # Python in the JVM is faster than in processes, where each new key's state is a remote call.
    "python.execution-mode": "thread",
    "python.executable": sys.executable,
}


def subscriber_and_hour(line: str) -> str:
    columns = line.split("|")
    return f"{columns[29]} {columns[0][:10]}T{columns[0][11:13]}"


def is_alert(count: int) -> bool:
    return count > 2


class Count(MapFunction):
    def open(self, context: RuntimeContext) -> None:
        self.count = context.get_state(ValueStateDescriptor("count", Types.LONG()))

    def map(self, word: str) -> str:
        count = (self.count.value() or 0) + 1
        self.count.update(count)
        return f"{word}\t{count}"


class Pipeline:
    def __init__(self, source: str, sink: str, broker: str | None = None) -> None:
        self.source, self.sink, self.broker = source, sink, broker
        configuration = Configuration()
        for name, value in SETTINGS.items():
            configuration.set_string(name, value)
        self.streams = StreamExecutionEnvironment.get_execution_environment(configuration)
        if broker:
            jars = Path(os.environ["CONNECTORS"]).glob("*.jar")
            self.streams.add_jars(*(jar.as_uri() for jar in jars))

    def words(self) -> None:
        self.give("""
            SELECT word, COUNT(*)
            FROM records CROSS JOIN UNNEST(SPLIT(line, ' ')) AS words (word)
            GROUP BY word
        """)

    def alerts(self) -> None:
        self.give(
            """
            SELECT subscriber_hour, COUNT(*)
            FROM (SELECT parse(line) AS subscriber_hour FROM records)
            GROUP BY subscriber_hour
            HAVING is_alert(COUNT(*))
            """,
            parse=udf(subscriber_and_hour, result_type="STRING"),
            is_alert=udf(is_alert, result_type="BOOLEAN"),
        )

    def state(self) -> None:
        self.streams.set_parallelism(1)  # Two are no faster, since they share one Python.
        source = (
            KafkaSource.builder()
            .set_bootstrap_servers(self.broker)
            .set_topics(self.source)
            .set_value_only_deserializer(SimpleStringSchema())
            .build()
        )
        words = self.streams.from_source(source, WatermarkStrategy.no_watermarks(), "words")
        counts = words.key_by(lambda word: word, Types.STRING()).map(Count(), Types.STRING())
        counts.sink_to(self.topic(SimpleStringSchema()))

    def give(self, query: str, **functions: object) -> None:
        """Write the keys and counts that the query makes of the table `records`."""
        tables = StreamTableEnvironment.create(self.streams)
        for name, function in functions.items():
            tables.create_temporary_function(name, function)
        if self.broker:
            options = f"""'connector' = 'kafka', 'properties.bootstrap.servers' = '{self.broker}',
                'topic' = '{self.source}', 'scan.startup.mode' = 'earliest-offset'"""
        else:
            options = f"""'connector' = 'filesystem', 'path' = '{self.source}',
                'source.path.regex-pattern' = '.*[.]TXT'"""
        tables.execute_sql(f"CREATE TABLE records (line STRING) WITH ({options}, 'format' = 'raw')")
        texts = tables.sql_query(
            f"SELECT k || CHR(9) || CAST(n AS STRING) AS text FROM ({query}) AS counts (k, n)"
        )
        # SQL's sinks for files and plain messages refuse updates. A stream's sinks take them.
        schema = Schema.new_builder().build()
        results = tables.to_changelog_stream(texts, schema, ChangelogMode.upsert())
        if self.broker:
            row = CsvRowSerializationSchema.Builder(Types.ROW([Types.STRING()]))
            values = row.disable_quote_character().set_line_delimiter("").build()
            results.sink_to(self.topic(values))
        else:
            row = CsvSchema.builder().add_string_column("text").disable_quote_char().build()
            lines = CsvBulkWriters.for_schema(row)
            results.sink_to(FileSink.for_bulk_format(self.sink, lines).build())

    def topic(self, values: SerializationSchema) -> KafkaSink:
        messages = KafkaRecordSerializationSchema.builder().set_topic(self.sink)
        return (
            KafkaSink.builder()
            .set_bootstrap_servers(self.broker)
            .set_record_serializer(messages.set_value_serialization_schema(values).build())
            .set_delivery_guarantee(DeliveryGuarantee.EXACTLY_ONCE)
            .set_transactional_id_prefix(uuid.uuid4().hex)
            .set_property("transaction.timeout.ms", "600000")  # Brokers refuse Flink's default.
            # Fewer and larger requests. A result waits for its checkpoint anyway.
            .set_property("batch.size", "262144")
            .set_property("linger.ms", "50")
            .build()
        )


if __name__ == "__main__":
    pipeline = Pipeline(*sys.argv[2:])
    getattr(pipeline, sys.argv[1])()
    pipeline.streams.execute(sys.argv[1])
