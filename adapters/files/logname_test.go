package files

import "testing"

func TestRotatedNamesLeadToTheirLiveFile(t *testing.T) {
	for live, names := range map[string][]string{
		"app.log": {
			"app.log.0", "app.log.1", "app.log.12.gz", "app.1.log", "app.2.log.zst", "app.log-20240109", "app.log-2024010908.gz", "app.log.2024-01-09_08",
			"app.log.2024-01", "app.log-1704790500", "app-2024-01-09T08-55-00.000.log", "app.2024-01-09.0.log.gz", "app_20240109.log",
		},
		"syslog":           {"syslog.1", "syslog-20240109.gz"},
		"0.log":            {"0.log.20240109-085500.gz"},
		"10.0.0.1.log":     {"10.0.0.1.log.1"},
		"app-20240109.log": {"app-20240109.log.1"},
		"": {
			"app.log", "app.log.gz", "10.0.0.1.log", "part-00001", "dump.001", "web-1.log", "sales-2024-01-09.csv", "data.1.txt", "20140109.TXT", "20240109.log", "app.log.1.xz",
		},
	} {
		for _, name := range names {
			if got := logNameOf("/in.1/" + name); live == "" && got.kind != liveName || live != "" && got.live != "/in.1/"+live {
				t.Errorf("%s: got %+v, want %q", name, got, live)
			}
		}
	}
}
