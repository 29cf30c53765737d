import json

from pystorm import Bolt, Tuple


class Exclaim(Bolt):
    """Written for Storm's DRPCSpout and ReturnResults."""

    auto_anchor = auto_ack = False

    def process(self, tup: Tuple) -> None:
        args, info = tup.values
        assert sorted(json.loads(info)) == ["host", "id", "port"]
        if args == "fail":
            self.fail(tup)
        elif args == "loose":
            self.ack(tup)
            self.emit(["loose!", json.dumps(json.loads(info))])
        else:
            self.emit([args + "!", info], anchors=[tup])
            self.ack(tup)


Exclaim().run()
