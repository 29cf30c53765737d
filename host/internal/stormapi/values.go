package stormapi

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/topohost/topohost/host/internal/monitor"
	"github.com/topohost/topohost/host/unstable/api"
)

// A decimal is a number that Storm writes as text, with three places.
type decimal float64

func (d decimal) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(d)), nil }

func mean(l *api.Latency) decimal {
	if l == nil {
		return 0
	}
	return decimal(l.Mean)
}

func megabytes(bytes int64) float64 { return float64(bytes >> 20) }

// A window is a time back from now. 0 is all time.
type window time.Duration

const allTime = ":all-time"

// standardWindows are those of Storm's tables. Capacity is always over the first.
var standardWindows = []time.Duration{10 * time.Minute, 3 * time.Hour, 24 * time.Hour, 0}

func parseWindow(query url.Values) (window, error) {
	if query.Get("window") == allTime {
		return 0, nil
	}
	length, err := monitor.Window(query)
	return window(length), err
}

func (w window) seconds() int { return int(time.Duration(w) / time.Second) }

func (w window) MarshalText() ([]byte, error) {
	if w == 0 {
		return []byte(allTime), nil
	}
	return []byte(strconv.Itoa(w.seconds())), nil
}

func (w window) pretty() string {
	if w == 0 {
		return "All time"
	}
	return prettySeconds(w.seconds())
}

// prettySeconds gives "3h 0m 5s".
func prettySeconds(seconds int) string {
	text := fmt.Sprintf("%dd %dh %dm %ds", seconds/86400, seconds/3600%24, seconds/60%60, seconds%60)
	for _, nothing := range []string{"0d ", "0h ", "0m "} {
		rest, found := strings.CutPrefix(text, nothing)
		if !found {
			break
		}
		text = rest
	}
	return text
}

type uptime struct {
	Uptime        string `json:"uptime"`
	UptimeSeconds int    `json:"uptimeSeconds"`
}

func uptimeOf(seconds float64) uptime { return uptime{prettySeconds(int(seconds)), int(seconds)} }

type hostPort struct {
	Host string `json:"host"`
	Port int    `json:"port"`
}

var states = map[api.State]string{
	api.Starting: "INACTIVE", api.Active: "ACTIVE", api.Inactive: "INACTIVE", api.Rebalancing: "REBALANCING", api.Stopping: "KILLED",
}
