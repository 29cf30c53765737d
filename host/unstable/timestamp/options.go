package timestamp

import "github.com/topohost/topohost/host/option"

// Configured returns the Parser that two options ask for, either of which may be nil, and reports their problems.
func Configured(r option.Reporter, format, zone *option.Value) (p Parser) {
	if format != nil {
		if err := CheckFormat(format.Text); err != nil {
			r.Problem(format, "", "%v", err)
		}
		p.Format = format.Text
	}
	if zone != nil {
		var err error
		if p.Zone, err = LoadZone(zone.Text); err != nil {
			r.Problem(zone, "", "%v", err)
		}
	}
	return p
}
