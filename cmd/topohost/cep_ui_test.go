package main

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func editsPoliciesAndListsAlerts(chromium context.Context, t *testing.T) {
	p := policyProject(t)
	s := p.serve()
	b := openTab(chromium, t, s.url+"/#/policies", "400 (Bad Request)")
	b.seesRow("#policies", map[string]string{"Policy": "pair", "State": "running"})

	b.press("button", "Add a policy")
	b.fill("input[name=name]", "images")
	b.fill("textarea", "define table T")
	b.press("button", "Save")
	b.sees("pre.bad", "images.siddhi:1:8", "is not supported")
	b.fill("textarea", "@app:severity('critical') "+strings.ReplaceAll(policyOf("`in`[line != 'open']", "line"), "\n", " "))
	b.press("button", "Save")
	b.sees("#policy h2", "images")

	p.feed("open <img/src=/planted>", "<img/src=/planted>")
	b.press("nav a", "Alerts")
	b.sees("#alerts li", "critical", "images", "<img/src=/planted>", "1 event")
	b.seesNo("#alerts img")

	b.press("#alerts li a", "images")
	b.focus("textarea")
	b.do(chromedp.KeyEvent(" -- Edited."))
	b.press("button", "Save")
	b.sees(".notice", "Changed policy")
	if !strings.Contains(p.read("policies/images.siddhi"), "Edited") {
		t.Error("the edit is not in the file")
	}
	b.press("#policy button", "Remove")
	b.press("dialog button.danger")
	b.sees("#policy", "There is no such policy")
	b.press("a", "All policies")
	b.seesRow("#policies", map[string]string{"Policy": "pair", "Partial matches": "1"})
	b.seesNo("#policies a", "images")
}
