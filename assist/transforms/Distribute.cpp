// distribute: one loop for each part of the body that dependences let go.

#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

namespace loopsmith::assist {

Error distribute(Version &In, const Step &Request) {
  if (Error Failed = Request.requireNoArguments())
    return Failed;
  std::vector<Node *> Loops = Request.findTargets(In);
  if (Loops.empty())
    return noTarget();
  if (Loops.size() > 1)
    return refuse("nothing-to-do", "the loop is split already");
  Node &Loop = *Loops[0];
  Expected<BodyOrder> Order = BodyOrder::expandingUntil(
      In, Loop, [](ArrayRef<BodyPart> Parts) { return Parts.size() > 1; });
  if (!Order)
    return Order.takeError();
  std::vector<BodyPart> Parts = Order->finestParts();
  if (Parts.size() == 1 && Parts[0].size() > 1)
    return refuse("dependence",
                  "splitting the loop would break a dependence: " +
                      Order->whyTied(Parts[0][0]));
  if (Parts.size() < 2)
    return refuse("nothing-to-do", "the loop's body has only one statement");
  In.Notes.push_back("the " + In.Source->counterName(Loop) + " loop split in " +
                     std::to_string(Parts.size()));
  (void)Order->split(In, Loop, Parts);
  return Error::success();
}

} // namespace loopsmith::assist
