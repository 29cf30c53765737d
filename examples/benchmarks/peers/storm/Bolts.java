import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/** The steps of the works. A basic bolt anchors what it emits, and acks its input. */
class Bolts {
    static String spell(Tuple result) {
        return result.getString(0) + "\t" + result.getValue(1);
    }

    abstract static class Step extends BaseBasicBolt {
        private final String[] emits;

        Step(String... emits) {
            this.emits = emits;
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields(emits));
        }
    }

    static class Split extends Step {
        Split() {
            super("key");
        }

        @Override
        public void execute(Tuple line, BasicOutputCollector out) {
            for (String word : line.getString(0).split(" ")) {
                out.emit(new Values(word));
            }
        }
    }

    static class Parse extends Step {
        Parse() {
            super("key");
        }

        @Override
        public void execute(Tuple line, BasicOutputCollector out) {
            String[] columns = line.getString(0).split("\\|");
            out.emit(new Values(columns[29] + " " + columns[0].substring(0, 13).replace(' ', 'T')));
        }
    }

    static class Threshold extends Step {
        Threshold() {
            super("key", "count");
        }

        @Override
        public void execute(Tuple count, BasicOutputCollector out) {
            if (count.getLong(1) > 2) {
                out.emit(count.getValues());
            }
        }
    }

    static class EveryCount extends Step {
        private final Map<String, Long> counts = new HashMap<>();

        EveryCount() {
            super("key", "count");
        }

        @Override
        public void execute(Tuple input, BasicOutputCollector out) {
            String key = input.getString(0);
            out.emit(new Values(key, counts.merge(key, 1L, Long::sum)));
        }
    }

    /** At each tick, emits the counts that have changed. */
    static class LatestCounts extends Step {
        private static class Count {
            long now;
            long emitted;
        }

        private final Map<String, Count> counts = new HashMap<>();
        private final List<String> changed = new ArrayList<>();

        LatestCounts() {
            super("key", "count");
        }

        @Override
        public void execute(Tuple input, BasicOutputCollector out) {
            if (input.getSourceStreamId().equals(FileSpout.TICKS)) {
                for (String key : changed) {
                    Count count = counts.get(key);
                    count.emitted = count.now;
                    out.emit(new Values(key, count.now));
                }
                changed.clear();
                return;
            }
            Count count = counts.computeIfAbsent(input.getString(0), key -> new Count());
            if (count.now++ == count.emitted) {
                changed.add(input.getString(0));
            }
        }
    }

    static class Write extends Step {
        private static volatile PrintWriter file; // In local mode the main thread can flush it.
        private final String path;

        Write(String path) {
            this.path = path;
        }

        static void flush() throws IOException {
            if (file != null && file.checkError()) {
                throw new IOException("the results could not be written");
            }
        }

        @Override
        public void prepare(Map<String, Object> config, TopologyContext context) {
            try {
                file = new PrintWriter(path, StandardCharsets.UTF_8);
            } catch (IOException cause) {
                throw new UncheckedIOException(cause);
            }
        }

        @Override
        public void execute(Tuple result, BasicOutputCollector out) {
            file.write(spell(result) + "\n");
        }
    }

    /** One of the bolts in storm_bolts.py. */
    static class Python extends ShellBolt implements IRichBolt {
        private final String[] emits;

        Python(String python, String name, String... emits) {
            super(python, "-m", "storm_bolts", name);
            changeChildCWD(false);
            this.emits = emits;
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields(emits));
        }

        @Override
        public Map<String, Object> getComponentConfiguration() {
            return null;
        }
    }
}
