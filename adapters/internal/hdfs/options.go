package hdfs

import (
	"fmt"
	"os"
	"os/user"

	"github.com/colinmarc/hdfs/v2"
)

// options says who the client is and how it proves that. It is called before each
// new connection, and the caller adds the address and the dialers. An error ends
// the run, unless it is component.Unavailable.
func (c *Cluster) options() (hdfs.ClientOptions, error) {
	options := hdfs.ClientOptionsFromConf(c.settings)
	if options.KerberosClient != nil {
		return options, c.checkSecurity(&options)
	}
	if options.User = os.Getenv("HADOOP_USER_NAME"); options.User == "" {
		me, err := user.Current()
		if err != nil {
			return options, fmt.Errorf("set HADOOP_USER_NAME, because this process's user has no name: %w", err)
		}
		options.User = me.Username
	}
	return options, nil
}
