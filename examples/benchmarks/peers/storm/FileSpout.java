import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.Utils;

/**
 * Emits the lines of a folder's *.TXT, and a tick every second and after the last ack.
 * Unlike Storm's own ticks these are acked, which tells when the last results have been written.
 */
public class FileSpout extends BaseRichSpout {
    static final String TICKS = "ticks";
    static final CountDownLatch FINISHED = new CountDownLatch(1);

    private record Sent(String stream, Values values) {}

    private final String folder;
    private SpoutOutputCollector collector;
    private Iterator<File> files;
    private BufferedReader file;
    private int pending;
    private long nextTick;
    private boolean lastTickSent;

    FileSpout(String folder) {
        this.folder = folder;
    }

    @Override
    public void open(Map<String, Object> config, TopologyContext context, SpoutOutputCollector collector) {
        this.collector = collector;
        files = Arrays.stream(new File(folder).listFiles((in, name) -> name.endsWith(".TXT"))).sorted().iterator();
    }

    @Override
    public void nextTuple() {
        String line = nextLine();
        if (line != null) {
            send(new Sent(Utils.DEFAULT_STREAM_ID, new Values(line)));
            if (System.currentTimeMillis() >= nextTick) {
                tick();
            }
        } else if (pending == 0 && !lastTickSent) {
            lastTickSent = true;
            tick();
        } else if (pending == 0) {
            FINISHED.countDown();
        }
    }

    private String nextLine() {
        try {
            String line = file == null ? null : file.readLine();
            while (line == null && files.hasNext()) {
                if (file != null) {
                    file.close();
                }
                file = Files.newBufferedReader(files.next().toPath());
                line = file.readLine();
            }
            return line;
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    private void tick() {
        nextTick = System.currentTimeMillis() + 1000;
        send(new Sent(TICKS, new Values()));
    }

    private void send(Sent sent) {
        pending++;
        collector.emit(sent.stream, sent.values, sent);
    }

    @Override
    public void ack(Object sent) {
        pending--;
    }

    @Override
    public void fail(Object sent) {
        pending--;
        send((Sent) sent);
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
        declarer.declare(new Fields("line"));
        declarer.declareStream(TICKS, new Fields());
    }
}
