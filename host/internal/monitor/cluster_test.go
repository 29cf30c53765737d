package monitor

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/topohost/topohost/host/unstable/api"
)

func TestPrometheusGetsOnlyThisHostsShareOfACluster(t *testing.T) {
	m := New("words", nil, &steady{})
	m.Cluster = func() *api.Cluster {
		return &api.Cluster{Partitions: 3, Hosts: []api.ClusterHost{{Partitions: []int{0}, Lag: 100}, {Self: true, Partitions: []int{1, 2}, Lag: 7}}}
	}
	for _, handler := range []http.Handler{prometheusHandler(m.collect), MetricsBetweenShares("words", m.Cluster)} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		for name, value := range map[string]string{"hosts": "2", "partitions": "3", "own_partitions": "2", "lag_tuples": "7"} {
			if want := "topohost_cluster_" + name + `{topology="words"} ` + value + "\n"; !strings.Contains(answer.Body.String(), want) {
				t.Errorf("there is no %s", want)
			}
		}
	}
}
