// Command services starts or stops real servers on loopback, or runs commands of HBase's own client against them.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/topohost/topohost/cmd/internal/services"
)

// A service is the servers behind one address, which the examples take from the variable of its name.
type service struct {
	name    string
	address func(*services.Cluster) string
	servers []services.Server
}

var all = []service{
	{"HDFS", (*services.Cluster).HDFS, []services.Server{services.NameNode, services.DataNode}},
	{"HBASE", (*services.Cluster).HBase, []services.Server{services.HBase}},
	{"KAFKA", (*services.Cluster).Kafka, []services.Server{services.Kafka}},
	{"REDIS", (*services.Cluster).Redis, []services.Server{services.Redis}},
	{"POSTGRES", (*services.Cluster).PostgreSQL, []services.Server{services.PostgreSQL}},
	{"MYSQL", (*services.Cluster).MariaDB, []services.Server{services.MariaDB}},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 || !slices.Contains([]string{"start", "stop", "client"}, os.Args[1]) {
		log.Fatal("usage: services start BUILD_FOLDER [NAME]... | stop BUILD_FOLDER | client BUILD_FOLDER [COMMAND]...")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func run(verb, build string, args []string) error {
	c, err := services.Open(filepath.Join(build, "services"), filepath.Join(build, "jars"))
	if err != nil {
		return err
	} else if verb == "stop" {
		return c.Discard()
	} else if verb == "client" {
		output, err := c.HBaseClient(args...)
		fmt.Print(output)
		return err
	}
	c.Detached = true
	return start(c, args)
}

// start takes no names for all. One that is not installed does not keep the others from starting.
func start(c *services.Cluster, names []string) (failures error) {
	var known []string
	for _, s := range all {
		if known = append(known, s.name); len(names) > 0 && !slices.Contains(names, s.name) {
			continue
		} else if err := c.Start(context.Background(), s.servers...); err != nil {
			failures = errors.Join(failures, err)
		} else {
			fmt.Printf("%s=%s\n", s.name, s.address(c))
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			failures = errors.Join(failures, fmt.Errorf("there is no service %q, only %s", name, known))
		}
	}
	return failures
}
