# Prints the subscriber, start time, host and duration in milliseconds of each mobilelog record.
BEGIN { FS = "|"; OFS = "\t" }

function ms(time) {
    return ((substr(time, 12, 2) * 60 + substr(time, 15, 2)) * 60 + substr(time, 18, 2)) * 1000 + substr(time, 21)
}

{ print $30, $1, $32, (ms($3) - ms($1) + 86400000) % 86400000 }
