package broker

import "github.com/topohost/topohost/host/internal/secret"

// HidePassword masks a cluster's password in all that this process shows from now on. No topology file has it to learn it from.
func HidePassword(password string) { secret.Add(password) }
