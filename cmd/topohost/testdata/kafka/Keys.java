import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends each key as its own value, to the partition that Java's producer chooses. */
public class Keys {
  public static void main(String[] args) {
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", args[0]), text, text)) {
      for (int n = 0; n < 300; n++) {
        String key = n == 0 ? "" : "\u00e9".repeat(n % 5) + n;
        producer.send(new ProducerRecord<>(args[1], key, key));
      }
    }
  }
}
