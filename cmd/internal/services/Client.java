import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/** HBase's own client, as a witness and a baseline. It runs the commands in its arguments, one to each. */
public class Client {
  static Connection connection;
  static Admin admin;

  public static void main(String[] commands) throws Exception {
    try (Connection opened = ConnectionFactory.createConnection()) {
      connection = opened;
      admin = opened.getAdmin();
      for (String command : commands) {
        String[] words = command.split(" ");
        run(words[0], TableName.valueOf(words[1]), List.of(words).subList(2, words.length));
      }
    }
  }

  static void run(String verb, TableName name, List<String> args) throws Exception {
    Table table = connection.getTable(name);
    switch (verb) {
      case "create" -> { // FAMILY,FAMILY… SPLIT…
        TableDescriptorBuilder builder = TableDescriptorBuilder.newBuilder(name);
        for (String family : args.get(0).split(",")) {
          builder.setColumnFamily(ColumnFamilyDescriptorBuilder.of(family));
        }
        if (args.size() == 1) {
          admin.createTable(builder.build());
        } else {
          admin.createTable(builder.build(), args.stream().skip(1).map(Bytes::toBytes).toArray(byte[][]::new));
        }
      }
      case "disable" -> admin.disableTable(name);
      case "drop" -> {
        if (admin.tableExists(name)) {
          admin.disableTable(name);
          admin.deleteTable(name);
        }
      }
      case "split" -> admin.splitRegionAsync(
          connection.getRegionLocator(name).getRegionLocation(bytes(args, 0), true).getRegion().getRegionName(), bytes(args, 0)).get();
      case "increment" -> table.incrementColumnValue(bytes(args, 0), bytes(args, 1), bytes(args, 2), Long.parseLong(args.get(3)));
      case "put" -> table.put(new Put(bytes(args, 0)).addColumn(bytes(args, 1), bytes(args, 2), bytes(args, 3)));
      case "bury" -> bury(table, bytes(args, 0), args.get(1));
      case "show" -> show(table);
      case "totals" -> totals(table);
      case "load" -> load(name, Path.of(args.get(0)), args.subList(1, args.size()));
      default -> throw new IllegalArgumentException(verb);
    }
  }

  static byte[] bytes(List<String> args, int index) {
    return Bytes.toBytes(args.get(index));
  }

  /** Leaves 8 MiB of deleted rows on disk, whose keys start with prefix. */
  static void bury(Table table, byte[] family, String prefix) throws Exception {
    List<byte[]> keys = IntStream.range(0, 64).mapToObj(i -> Bytes.toBytes(prefix + i)).toList();
    table.put(keys.stream().map(key -> new Put(key).addColumn(family, family, new byte[128 << 10])).toList());
    admin.flush(table.getName());
    for (byte[] key : keys) {
      table.delete(new Delete(key));
    }
  }

  /** Prints each cell as the type that its qualifier starts with. */
  static void show(Table table) throws Exception {
    for (Result row : table.getScanner(new Scan())) {
      for (Cell cell : row.rawCells()) {
        String qualifier = Bytes.toString(CellUtil.cloneQualifier(cell));
        byte[] value = CellUtil.cloneValue(cell);
        Object shown = switch (qualifier.split("_")[0]) {
          case "boolean" -> Bytes.toBoolean(value);
          case "short" -> Bytes.toShort(value, 0, value.length);
          case "int" -> Bytes.toInt(value, 0, value.length);
          case "long" -> Bytes.toLong(value, 0, value.length);
          case "float" -> Bytes.toFloat(value);
          case "double" -> Bytes.toDouble(value);
          case "decimal" -> Bytes.toBigDecimal(value) + (Bytes.equals(value, Bytes.toBytes(Bytes.toBigDecimal(value))) ? "" : " in other bytes");
          case "stamped" -> cell.getTimestamp();
          default -> Bytes.toStringBinary(value);
        };
        System.out.println(Bytes.toStringBinary(row.getRow()) + " " + qualifier + " " + shown);
      }
    }
  }

  /** Prints the numbers of rows and cells, and the sum of the cells named COUNT. */
  static void totals(Table table) throws Exception {
    long rows = 0, cells = 0, sum = 0;
    for (Result row : table.getScanner(new Scan())) {
      byte[] count = row.getValue(Bytes.toBytes("STAT_INFO"), Bytes.toBytes("COUNT"));
      rows++;
      cells += row.size();
      sum += count == null ? 0 : Long.parseLong(Bytes.toString(count));
    }
    System.out.println(rows + " " + cells + " " + sum);
  }

  /** Puts lines of tab-separated cells, of which the first is the key, and prints the seconds that it took. */
  static void load(TableName name, Path file, List<String> columns) throws Exception {
    List<byte[][]> names = columns.stream().map(column -> CellUtil.parseColumn(Bytes.toBytes(column))).toList();
    long began = System.nanoTime();
    try (BufferedMutator mutator = connection.getBufferedMutator(name); var lines = Files.newBufferedReader(file)) {
      for (String line; (line = lines.readLine()) != null; ) {
        String[] cells = line.split("\t", -1);
        Put put = new Put(Bytes.toBytes(cells[0])).setDurability(Durability.SYNC_WAL);
        for (int i = 0; i < names.size(); i++) {
          put.addColumn(names.get(i)[0], names.get(i)[1], Bytes.toBytes(cells[i + 1]));
        }
        mutator.mutate(put);
      }
    }
    System.out.println((System.nanoTime() - began) / 1e9);
  }
}
