package intentgate.policy

default decision := {"allow": false, "reason": "no rule allows this call"}

decision := {"allow": true} if {
    input.user.subject == "bot"
    startswith(input.tool, "read_")
    startswith(input.args.invoice, "INV-")
}
