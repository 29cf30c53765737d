package services

import (
	"context"
	"os"
	"os/exec"

	"github.com/redis/go-redis/v9"
)

// Redis is Debian's redis-server. It syncs each write before it answers, so it can be killed.
var Redis = RedisNamed("redis")

// Redis returns the URL of the server Redis.
func (c *Cluster) Redis() string { return "redis://" + c.Address(Redis.Name) }

// RedisNamed returns another server like Redis, at Address(name), with more arguments.
func RedisNamed(name string, args ...string) Server {
	return Server{
		Name: name,
		Command: func(c *Cluster) (*exec.Cmd, error) {
			return exec.Command("redis-server", append([]string{
				"--bind", "127.0.0.1", "--port", c.Port(name), "--dir", c.Path(name), "--save", "", "--appendonly", "yes", "--appendfsync", "always",
				"--set-proc-title", "no", // Its arguments tell that it is the cluster's.
			}, args...)...), os.MkdirAll(c.Path(name), 0o777)
		},
		Answers: func(ctx context.Context, c *Cluster) error {
			if err := Listens(name)(ctx, c); err != nil {
				return err
			}
			client := redis.NewClient(&redis.Options{Addr: c.Address(name)})
			defer client.Close()
			if err := client.Ping(ctx).Err(); !redis.HasErrorPrefix(err, "NOAUTH") {
				return err
			}
			return nil
		},
	}
}
