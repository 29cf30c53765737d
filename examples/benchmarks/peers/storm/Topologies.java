import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.kafka.bolt.KafkaBolt;
import org.apache.storm.kafka.bolt.mapper.TupleToKafkaMapper;
import org.apache.storm.kafka.spout.FirstPollOffsetStrategy;
import org.apache.storm.kafka.spout.KafkaSpout;
import org.apache.storm.kafka.spout.KafkaSpoutConfig;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;

/**
 * Runs one work in local mode: Topologies java|PYTHON WORK SOURCE SINK [BROKER].
 * Each step has one task, which with the acker is already more threads than two cores can run.
 */
public class Topologies {
    private final TopologyBuilder builder = new TopologyBuilder();
    private final String python; // Null if the logic is in Java.
    private final String broker; // Null if the ends are files.

    public static void main(String[] args) throws Exception {
        var job = new Topologies(args[0].equals("java") ? null : args[0], args.length > 4 ? args[4] : null);
        job.run(args[1], args[2], args[3]);
    }

    private Topologies(String python, String broker) {
        this.python = python;
        this.broker = broker;
    }

    private void run(String work, String source, String sink) throws Exception {
        read(source);
        write(switch (work) {
            case "alerts" -> alerts();
            case "words" -> words();
            case "state" -> state();
            default -> throw new IllegalArgumentException("there is no work called " + work);
        }, sink);
        new LocalCluster.Builder().withSupervisors(1).build().submitTopology(work, settings(work), builder.createTopology());
        if (broker == null) {
            boolean finished;
            do {
                finished = FileSpout.FINISHED.await(200, TimeUnit.MILLISECONDS);
                Bolts.Write.flush();
            } while (!finished);
            Runtime.getRuntime().halt(0); // Closing the cluster would wait for seconds.
        }
    }

    /** storm.yaml has the settings that every job shares. */
    private Config settings(String work) {
        var config = new Config();
        // Enough to keep every step busy. A line of words becomes ten tuples.
        config.setMaxSpoutPending(work.equals("words") ? 1000 : 5000);
        // ShellBolt and KafkaBolt ack from threads of their own, whose batches Storm never flushes.
        if (python == null && broker == null) {
            config.put(Config.TOPOLOGY_PRODUCER_BATCH_SIZE, 200);
        }
        return config;
    }

    private String alerts() {
        if (python == null) {
            builder.setBolt("parse", new Bolts.Parse()).shuffleGrouping("lines");
            builder.setBolt("threshold", new Bolts.Threshold()).shuffleGrouping(count("parse"));
        } else {
            builder.setBolt("parse", new Bolts.Python(python, "parse", "key")).shuffleGrouping("lines");
            builder.setBolt("threshold", new Bolts.Python(python, "threshold", "key", "count")).shuffleGrouping(count("parse"));
        }
        return "threshold";
    }

    private String words() {
        builder.setBolt("split", new Bolts.Split()).shuffleGrouping("lines");
        return count("split");
    }

    private String state() {
        builder.setBolt("count", new Bolts.Python(python, "count", "key", "count"))
            .fieldsGrouping("lines", new Fields("line"));
        return "count";
    }

    /** From files it gives only the latest counts, which is faster. From Kafka, every count at once. */
    private String count(String keys) {
        boolean waits = broker == null;
        var bolt = builder.setBolt("count", waits ? new Bolts.LatestCounts() : new Bolts.EveryCount());
        bolt.fieldsGrouping(keys, new Fields("key"));
        if (waits) {
            bolt.allGrouping("lines", FileSpout.TICKS);
        }
        return "count";
    }

    private void read(String source) {
        if (broker == null) {
            builder.setSpout("lines", new FileSpout(source));
            return;
        }
        var settings = KafkaSpoutConfig.builder(broker, source)
            .setProp("group.id", "storm-" + ProcessHandle.current().pid())
            .setFirstPollOffsetStrategy(FirstPollOffsetStrategy.EARLIEST)
            .setRecordTranslator(record -> List.of(record.value()), new Fields("line"))
            .setOffsetCommitPeriodMs(1000);
        builder.setSpout("lines", new KafkaSpout<>(settings.build()));
    }

    private void write(String results, String sink) {
        if (broker == null) {
            builder.setBolt("write", new Bolts.Write(Path.of(sink, "results.txt").toString())).shuffleGrouping(results);
            return;
        }
        var producer = new Properties();
        producer.putAll(Map.of(
            "bootstrap.servers", broker,
            "key.serializer", StringSerializer.class.getName(),
            "value.serializer", StringSerializer.class.getName()));
        var bolt = new KafkaBolt<String, String>()
            .withProducerProperties(producer)
            .withTopicSelector(sink)
            .withTupleToKafkaMapper(new Message());
        builder.setBolt("write", bolt).shuffleGrouping(results);
    }

    private static class Message implements TupleToKafkaMapper<String, String> {
        @Override
        public String getKeyFromTuple(Tuple result) {
            return null;
        }

        @Override
        public String getMessageFromTuple(Tuple result) {
            return Bolts.spell(result);
        }
    }
}
