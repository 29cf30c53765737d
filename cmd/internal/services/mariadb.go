package services

import (
	"context"
	"database/sql"
	"os"
	"os/exec"

	_ "github.com/go-sql-driver/mysql" // The driver "mysql".
)

// MariaDB is Debian's, or the one on PATH.
var MariaDB = MariaDBWith()

// MariaDB returns the URL of that server's first database.
func (c *Cluster) MariaDB() string {
	return "mysql://topohost:" + DatabasePassword + "@" + c.Address("mariadb") + "/topohost"
}

// MariaDBSource returns how Go's driver names one of that server's databases.
func (c *Cluster) MariaDBSource(database string) string {
	return "topohost:" + DatabasePassword + "@tcp(" + c.Address("mariadb") + ")/" + database
}

// MariaDBWith returns MariaDB with more arguments.
func MariaDBWith(args ...string) Server {
	return Server{
		Name:    "mariadb",
		Command: func(c *Cluster) (*exec.Cmd, error) { return mariaDBCommand(c, args) },
		Answers: func(ctx context.Context, c *Cluster) error {
			db, err := sql.Open("mysql", c.MariaDBSource("topohost"))
			if err != nil {
				return err
			}
			defer db.Close()
			return db.PingContext(ctx)
		},
	}
}

const mariaDBSetup = `CREATE DATABASE IF NOT EXISTS topohost;
CREATE USER IF NOT EXISTS topohost@'127.0.0.1' IDENTIFIED BY '` + DatabasePassword + `';
GRANT ALL ON *.* TO topohost@'127.0.0.1' WITH GRANT OPTION;
`

func mariaDBCommand(c *Cluster, args []string) (*exec.Cmd, error) {
	common := []string{"--no-defaults", "--datadir=" + c.Path("mariadb"), "--skip-name-resolve", "--innodb-log-file-size=16M"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	if _, err := os.Stat(c.Path("mariadb")); err != nil {
		if err := run(exec.Command("mariadb-install-db", append(common, "--skip-test-db")...)); err != nil {
			return nil, err
		}
	}
	// The socket's path is relative to the data, because a long one would be refused.
	common = append(common, "--bind-address=127.0.0.1", "--port="+c.Port("mariadb"), "--socket=socket", "--init-file="+c.Path("mariadb.sql"))
	return exec.Command(ServerProgram("mariadbd"), append(common, args...)...), os.WriteFile(c.Path("mariadb.sql"), []byte(mariaDBSetup), 0o600)
}
