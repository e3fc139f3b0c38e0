package intentgate.policy

default decision := {"allow": true}

decision := {"allow": false, "escalate": true, "reason": "a refund over 100 EUR needs a person"} if {
	input.tool == "refund"
	not is_small
}

is_small if {
	is_number(input.args.eur)
	input.args.eur <= 100
}
