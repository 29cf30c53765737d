package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
)

// Call returns the result of a DRPC function. If there is none, the Error's Message says why.
func (c Client) Call(ctx context.Context, function string, args []byte) ([]byte, error) {
	body, err := c.Open(ctx, http.MethodPost, "/drpc/"+url.PathEscape(function), args)
	if failure := new(Error); errors.As(err, &failure) {
		return nil, Errorf(failure.Status, "%s", cmp.Or(failure.Detail, failure.Message))
	} else if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}
