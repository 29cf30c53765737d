package hbase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"github.com/tsuna/gohbase/region"
	"google.golang.org/protobuf/proto"

	"github.com/topohost/topohost/host/unstable/retry"
)

// A client is a Store that speaks HBase's own protocol. It uses gohbase's connections and
// messages, but not its Client, which retries for ever, hides why, and sends a row at a time.
type client struct {
	connections
	quorum  quorum
	located sync.Map // Of places, by table.
}

// Open returns the Store at [USER@]HOST[:PORT][,HOST[:PORT]…][/ZNODE], which is a URL without its scheme.
func Open(location string) (Store, error) {
	authority, root, _ := strings.Cut(location, "/")
	name, hosts, named := strings.Cut(authority, "@")
	if !named {
		if name, hosts = cmp.Or(os.Getenv("HBASE_USER_NAME"), os.Getenv("HADOOP_USER_NAME")), authority; name == "" {
			me, err := user.Current()
			if err != nil {
				return nil, fmt.Errorf("it names no user, and there is none to be found: %w", err)
			}
			name = me.Username
		}
	} else if strings.Contains(name, ":") {
		return nil, errors.New("HBase takes no password")
	}
	c := &client{
		connections: connections{user: name, open: map[endpoint]hrpc.RegionClient{}},
		quorum:      quorum{root: "/" + cmp.Or(strings.Trim(root, "/"), "hbase")},
	}
	// As in hbase.zookeeper.quorum, one port at the end serves for all.
	port := "2181"
	for _, server := range slices.Backward(strings.Split(hosts, ",")) {
		host, given, err := net.SplitHostPort(strings.TrimSpace(server))
		if err != nil {
			host, given = strings.Trim(server, " []"), port
		}
		if n, err := strconv.ParseUint(given, 10, 16); err != nil || n == 0 || host == "" || strings.ContainsAny(host, " ?#") {
			return nil, fmt.Errorf("%q is not the HOST or HOST:PORT of a ZooKeeper server", server)
		}
		port, c.quorum.servers = given, slices.Insert(c.quorum.servers, 0, net.JoinHostPort(host, given))
	}
	return c, nil
}

// probeKey is a row that a probe reads, or of which it deletes a version that was never written.
var probeKey = []byte("\x00topohost")

func (c *client) Probe(ctx context.Context, table string, families []string, write bool) error {
	var row Row
	var columns []Column
	for _, family := range families {
		row.Cells, columns = append(row.Cells, Cell{Column: &Column{Family: family}}), append(columns, Column{Family: family, Whole: true})
	}
	if row.Key = probeKey; write {
		return c.mutate(ctx, table, []Row{row}, pb.MutationProto_DELETE, TableDefault)
	}
	_, err := c.Get(ctx, table, [][]byte{probeKey}, columns)
	return err
}

func (c *client) Put(ctx context.Context, table string, rows []Row, durability Durability) error {
	return c.mutate(ctx, table, rows, pb.MutationProto_PUT, durability)
}

func (c *client) mutate(ctx context.Context, table string, rows []Row, how pb.MutationProto_MutationType, durability Durability) error {
	kind, logged := byte(putCell), pb.MutationProto_Durability(durability)
	if how == pb.MutationProto_DELETE {
		kind = deleteVersion
	}
	return c.run(ctx, table, job{
		rows: len(rows),
		key:  func(i int) []byte { return rows[i].Key },
		size: func(i int) (size int) {
			for _, c := range rows[i].Cells {
				size += cellOverhead + len(rows[i].Key) + len(c.Column.Family) + len(c.Column.Qualifier) + len(c.Value)
			}
			return size
		},
		action: func(i int, cells []byte) (*pb.Action, []byte) {
			row := &rows[i]
			for _, c := range row.Cells {
				cells = appendCell(cells, row.Key, c, row.Timestamp, kind)
			}
			return &pb.Action{Mutation: &pb.MutationProto{
				Row: row.Key, MutateType: &how, Durability: &logged, AssociatedCellCount: proto.Int32(int32(len(row.Cells))),
			}}, cells
		},
	})
}

func (c *client) Get(ctx context.Context, table string, keys [][]byte, columns []Column) ([][]Cell, error) {
	var wanted []*pb.Column
	for _, column := range columns {
		at := slices.IndexFunc(wanted, func(w *pb.Column) bool { return string(w.Family) == column.Family })
		if at < 0 {
			at, wanted = len(wanted), append(wanted, &pb.Column{Family: []byte(column.Family)})
		}
		if !slices.Contains(columns, Column{Family: column.Family, Whole: true}) {
			wanted[at].Qualifier = append(wanted[at].Qualifier, []byte(column.Qualifier))
		}
	}
	found := make([][]Cell, len(keys))
	return found, c.run(ctx, table, job{
		rows: len(keys),
		key:  func(i int) []byte { return keys[i] },
		size: func(int) int { return 0 },
		action: func(i int, _ []byte) (*pb.Action, []byte) {
			return &pb.Action{Get: &pb.Get{Row: keys[i], Column: wanted}}, nil
		},
		result: func(i int, cells []Cell) { found[i] = cells },
	})
}

func (c *client) Create(ctx context.Context, table string, families []string) error {
	address, err := c.quorum.master(ctx)
	if err != nil {
		return err
	}
	ask := func(method string, message, reply proto.Message) error {
		err := c.call(ctx, endpoint{address, region.MasterClient}, &request{method: method, message: message, reply: reply})
		if errors.Is(err, errExists) {
			return nil
		}
		return err
	}
	namespace, name, qualified := strings.Cut(table, ":")
	if !qualified {
		namespace, name = "default", table
	}
	schema := &pb.TableSchema{TableName: &pb.TableName{Namespace: []byte(namespace), Qualifier: []byte(name)}}
	for _, family := range families {
		schema.ColumnFamilies = append(schema.ColumnFamilies, &pb.ColumnFamilySchema{Name: []byte(family)})
	}
	// The table goes first, because making a namespace takes more rights even if it exists.
	lacksNamespace := func(err error) bool { return errors.Is(err, errNoNamespace) }
	return retry.Backoff{First: 10 * time.Millisecond, Longest: 200 * time.Millisecond}.While(ctx, lacksNamespace, func() error {
		err := ask("CreateTable", &pb.CreateTableRequest{TableSchema: schema}, new(pb.CreateTableResponse))
		if !lacksNamespace(err) {
			return err
		}
		descriptor := &pb.NamespaceDescriptor{Name: []byte(namespace)}
		return cmp.Or(ask("CreateNamespace", &pb.CreateNamespaceRequest{NamespaceDescriptor: descriptor}, new(pb.CreateNamespaceResponse)), err)
	})
}
