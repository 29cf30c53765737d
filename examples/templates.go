// Package examples carries some of the examples inside the binary, as the templates of topohost init.
package examples

import "embed"

// Templates holds a folder for each template.
//
// Every file is named, because a pattern would take in whatever a run has left in an example's folder.
//
// Unstable: it is for the topohost command.
//
//go:embed orders/topology.json orders/orders.py orders/test_orders.py orders/data/march.csv
//go:embed mobilelog/topology.json mobilelog/mobilelog.py mobilelog/test_mobilelog.py
//go:embed mobilelog/generate.py mobilelog/logs/access-0000.TXT
//go:embed sessions/topology.json sessions/sessions.py sessions/test_sessions.py sessions/clicks.csv
//go:embed scoring/topology.json scoring/score.py scoring/test_score.py scoring/train.py scoring/payments.csv
//go:embed enrich/topology.json enrich/enrich.py enrich/test_enrich.py enrich/service.py enrich/events.csv
var Templates embed.FS
