import io.siddhi.core.SiddhiAppRuntime;
import io.siddhi.core.SiddhiManager;
import io.siddhi.core.event.Event;
import io.siddhi.core.stream.input.InputHandler;
import io.siddhi.core.stream.output.StreamCallback;

/** Runs the withdrawals of main.go through Siddhi: Siddhi EVENTS APP. It prints the same result, and then the seconds of sending. */
public class Siddhi {
    static final int CARDS = 125_000;
    static final Double[] AMOUNTS = {20_000.0, 50.0, 500.0, 500.0, 500.0, 60.0, 500.0, 500.0, 500.0, 500.0};
    static long rows;
    static double total;

    public static void main(String[] args) throws InterruptedException {
        int events = Integer.parseInt(args[0]);
        run(args[1], events / 5); // Until its code has been compiled.
        double seconds = run(args[1], events);
        System.out.printf("%d %.0f%n%s%n", rows, total, seconds);
        System.exit(0);
    }

    static double run(String app, int events) throws InterruptedException {
        String[] numbers = new String[CARDS];
        java.util.Arrays.setAll(numbers, card -> Long.toString(4_000_000_001_000_000L + card));
        SiddhiAppRuntime runtime = new SiddhiManager().createSiddhiAppRuntime(app);
        runtime.addCallback("Found", new StreamCallback() {
            @Override
            public void receive(Event[] found) {
                for (Event row : found) {
                    rows++;
                    total += (Double) row.getData(row.getData().length - 1);
                }
            }
        });
        runtime.start();
        InputHandler input = runtime.getInputHandler("Withdrawals");
        total = rows = 0;
        long began = System.nanoTime();
        for (int made = 0; made < events; made++) {
            int round = made / CARDS, card = (int) (made * (7919L + 1010 * round) % CARDS);
            input.send(1_700_000_000_000L + made, new Object[] {numbers[card], AMOUNTS[(round + card) % AMOUNTS.length]});
        }
        double seconds = (System.nanoTime() - began) / 1e9;
        runtime.shutdown();
        return seconds;
    }
}
