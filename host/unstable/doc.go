// Package unstable has nothing but this notice: any release may change or remove the packages below it.
//
// They are what host shares with adapters, multilang and cmd, which Go does not let into host/internal.
// No other module should import them.
package unstable
