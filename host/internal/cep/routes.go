package cep

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/reply"
	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/host/unstable/api"
)

// bolts are a topology's cep bolts, by name.
type bolts map[string]*definition

// Route adds the routes of policies and alerts, for those of the definitions that are cep bolts.
func Route(mux *http.ServeMux, definitions []component.Definition) {
	all := bolts{}
	for _, candidate := range definitions {
		if d, is := candidate.(*definition); is {
			all[d.plan.Name] = d
		}
	}
	mux.Handle("GET /api/policies", reply.JSON(all.policies))
	mux.Handle("GET /api/alerts", reply.JSON(all.alerts))
	mux.Handle("POST /api/policies/save", all.change(func(d *definition, body api.PolicyChange) (string, error) {
		added, err := d.library.Save(body.Name, body.Text)
		if added {
			return "added", err
		}
		return "changed", err
	}))
	mux.Handle("POST /api/policies/remove", all.change(func(d *definition, body api.PolicyChange) (string, error) {
		return "removed", d.library.Remove(body.Name)
	}))
}

// choose returns the bolt with a name, or without one all of them.
func (all bolts) choose(name string) (chosen []*definition, err error) {
	names := slices.Sorted(maps.Keys(all))
	for _, candidate := range names {
		if name == "" || name == candidate {
			chosen = append(chosen, all[candidate])
		}
	}
	if name != "" && chosen == nil {
		return nil, api.Errorf(http.StatusNotFound, "there is no cep bolt %q. %s", name, option.Suggest(name, "There are", names))
	}
	return chosen, nil
}

func (all bolts) change(action func(*definition, api.PolicyChange) (verb string, err error)) http.Handler {
	return reply.JSON(func(request *http.Request) (done api.PolicyChanged, err error) {
		var body api.PolicyChange
		if _, err := reply.Parameters(request); err != nil {
			return done, err
		} else if err := reply.Decode(request, &body); err != nil {
			return done, err
		}
		chosen, err := all.choose(body.Component)
		if err != nil {
			return done, err
		} else if len(chosen) != 1 {
			return done, api.Errorf(http.StatusBadRequest, `the topology has %d cep bolts; "component" must name one`, len(chosen))
		}
		verb, err := action(chosen[0], body)
		return api.PolicyChanged{Message: fmt.Sprintf("%s policy %q", verb, body.Name)}, err
	})
}

func (all bolts) policies(request *http.Request) (answer api.Policies, err error) {
	query, err := reply.Parameters(request, "component", "name")
	if err != nil {
		return answer, err
	}
	chosen, err := all.choose(query.Get("component"))
	answer.Bolts = []api.PolicyBolt{}
	for _, d := range chosen {
		answer.Bolts = append(answer.Bolts, d.describe(query.Get("name")))
	}
	return answer, err
}

// describe gives texts only for a policy that is asked for by name, since there may be thousands.
func (d *definition) describe(name string) api.PolicyBolt {
	described := api.PolicyBolt{Component: d.plan.Name, Policies: []api.Policy{}}
	described.Editable, described.Folder = d.library.Editable()
	for _, input := range d.plan.Inputs {
		described.Inputs = append(described.Inputs, api.PolicyInput{Stream: streamName(input), Fields: input.Fields})
	}
	running := map[string]shown{}
	for _, p := range d.board.policies() {
		running[p.name] = p
	}
	for _, entry := range d.library.Entries() {
		live, isRunning := running[entry.Name]
		p := api.Policy{Name: entry.Name, Description: live.description, Running: isRunning || entry.Fault == nil, PolicyCounts: live.PolicyCounts}
		if entry.Fault != nil {
			p.Error = secret.Hide(entry.Fault.Error())
		}
		if entry.Name == name {
			if p.Text = entry.Text; entry.Fault != nil {
				p.RunningText = live.text
			} else if !described.Editable {
				p.Text = secret.Hide(p.Text) // The topology's variables are filled into it.
			}
		}
		if name == "" || entry.Name == name {
			described.Policies = append(described.Policies, p)
		}
	}
	return described
}

func (all bolts) alerts(request *http.Request) (answer api.Alerts, err error) {
	query, err := reply.Parameters(request, "component", "policy", "limit")
	if err != nil {
		return answer, err
	}
	limit, limitErr := reply.Number(query, "limit", 1, maxRecent, 100)
	chosen, err := all.choose(query.Get("component"))
	answer.Alerts = []api.Alert{}
	for _, d := range chosen {
		left := limit
		for _, recent := range slices.Backward(d.board.recent.all()) {
			if left == 0 {
				break
			} else if alert, wanted := recent.show(query.Get("policy")); wanted {
				alert.Component = d.plan.Name
				answer.Alerts, left = append(answer.Alerts, alert), left-1
			}
		}
	}
	slices.SortStableFunc(answer.Alerts, func(a, b api.Alert) int { return b.Raised.Compare(a.Raised) })
	answer.Alerts = answer.Alerts[:min(len(answer.Alerts), int(limit))]
	return answer, cmp.Or(err, limitErr)
}

func (a recentAlert) show(policy string) (alert api.Alert, wanted bool) {
	values := tuple.NewReader([]byte(a.values))
	for _, text := range []*string{&alert.Policy, &alert.Severity, &alert.Query, &alert.Time} {
		*text = string(values.Next().Content())
	}
	if policy != "" && policy != alert.Policy {
		return alert, false
	}
	for _, raw := range []*json.RawMessage{&alert.Values, &alert.Events} {
		text, _ := tuple.AppendJSON(nil, values.Next(), tuple.Display) // Display never fails.
		*raw = secret.HideJSON(text)
	}
	alert.Raised = time.UnixMilli(a.raised).UTC()
	return alert, true
}
