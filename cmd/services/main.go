// Command services starts or stops HDFS and HBase on loopback, or runs commands of HBase's own client against them.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/topohost/topohost/cmd/internal/services"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 || !slices.Contains([]string{"start", "stop", "client"}, os.Args[1]) {
		log.Fatal("usage: services start|stop|client BUILD_FOLDER [COMMAND]...")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func run(verb, build string, commands []string) error {
	c, err := services.Open(filepath.Join(build, "services"), filepath.Join(build, "jars"))
	if err != nil {
		return err
	} else if verb == "stop" {
		return c.Discard()
	} else if verb == "client" {
		output, err := c.HBaseClient(commands...)
		fmt.Print(output)
		return err
	}
	c.Detached = true
	if err := c.Start(context.Background(), services.HBase, services.NameNode, services.DataNode); err != nil {
		return err
	}
	fmt.Printf("HDFS=%s\nHBASE=%s\n", c.HDFS(), c.HBase())
	return nil
}
