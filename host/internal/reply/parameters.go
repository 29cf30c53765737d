package reply

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/api"
)

// Parameters returns a request's query, which may have only the names given.
func Parameters(request *http.Request, names ...string) (url.Values, error) {
	query, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "cannot read the query: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if len(names) == 0 {
			return nil, api.Errorf(http.StatusBadRequest, "unknown parameter %q; %s takes none", name, request.URL.Path)
		} else if !slices.Contains(names, name) {
			return nil, api.Errorf(http.StatusBadRequest, "unknown parameter %q; %s", name, option.Suggest(name, request.URL.Path+" takes", names))
		}
	}
	return query, nil
}

// Number returns a parameter that is a whole number from least to most, or otherwise if it is absent or empty.
func Number(query url.Values, name string, least, most, otherwise int64) (int64, error) {
	text := query.Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, api.Errorf(http.StatusBadRequest, "%s must be a whole number from %d to %d, not %q", name, least, most, text)
	}
	return n, nil
}
