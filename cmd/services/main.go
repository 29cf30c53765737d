// Command services starts or stops HDFS and HBase on loopback: services start|stop BUILD_FOLDER.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/topohost/topohost/cmd/internal/services"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 || os.Args[1] != "start" && os.Args[1] != "stop" {
		log.Fatal("usage: services start|stop BUILD_FOLDER")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(verb, build string) error {
	c, err := services.Open(filepath.Join(build, "services"), filepath.Join(build, "jars"))
	if err != nil {
		return err
	} else if verb == "stop" {
		return c.Discard()
	}
	c.Detached = true
	if err := c.Start(context.Background(), services.HBase, services.NameNode, services.DataNode); err != nil {
		return err
	}
	fmt.Printf("HDFS=%s\nHBASE=%s\n", c.HDFS(), c.HBase())
	return nil
}
