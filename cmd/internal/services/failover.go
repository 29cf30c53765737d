package services

import (
	"context"
	"os"
	"os/exec"
)

// NameService is what the two NameNodes of a highly available cluster go by together.
const NameService = "pair"

const secondNameNode = "second-namenode"

func (c *Cluster) nameNodeAddresses() []string {
	if c.Settings["dfs.nameservices"] == "" {
		return []string{c.Address(NameNode.Name)}
	}
	return []string{c.Address(NameNode.Name), c.Address(secondNameNode)}
}

// StartHighlyAvailable starts a new cluster with a DataNode and two NameNodes, of which the first is active.
// They share their log of edits through a folder, so they need no JournalNodes.
func (c *Cluster) StartHighlyAvailable(ctx context.Context) ([]Server, error) {
	c.Settings["fs.defaultFS"] = "hdfs://" + NameService
	c.Settings["dfs.nameservices"] = NameService
	c.Settings["dfs.ha.namenodes."+NameService] = NameNode.Name + "," + secondNameNode
	c.Settings["dfs.namenode.shared.edits.dir"] = "file://" + c.Path("edits")
	var nameNodes []Server
	for _, name := range []string{NameNode.Name, secondNameNode} {
		id := "." + NameService + "." + name
		c.Settings["dfs.namenode.rpc-address"+id] = c.Address(name)
		c.Settings["dfs.namenode.http-address"+id] = c.Address(name + "-http")
		c.Settings["dfs.namenode.name.dir"+id] = "file://" + c.Path(name)
		nameNodes = append(nameNodes, Server{
			Name: name, Command: func(c *Cluster) (*exec.Cmd, error) { return c.oneOfPair(name) }, Answers: Listens(name),
		})
	}
	if err := finish(c.oneOfPair(NameNode.Name, "-format", "-nonInteractive")); err != nil {
		return nil, err
	}
	if err := os.CopyFS(c.Path(secondNameNode), os.DirFS(c.Path(NameNode.Name))); err != nil {
		return nil, err
	}
	dataNode := DataNode // It cannot take a file until a NameNode is active.
	dataNode.Answers = Listens("datanode")
	if err := c.Start(ctx, nameNodes[0], nameNodes[1], dataNode); err != nil {
		return nil, err
	}
	if err := c.Activate(nameNodes[0]); err != nil {
		return nil, err
	}
	return nameNodes, c.Start(ctx, DataNode)
}

func (c *Cluster) oneOfPair(name string, args ...string) (*exec.Cmd, error) {
	return c.Hadoop("hdfs.server.namenode.NameNode", append([]string{"-D", "dfs.ha.namenode.id=" + name}, args...)...)
}

// Activate makes a NameNode of the pair the active one. The other must be on standby, or dead.
func (c *Cluster) Activate(nameNode Server) error {
	return finish(c.Hadoop("hdfs.tools.DFSHAAdmin", "-transitionToActive", "--forceactive", nameNode.Name))
}
