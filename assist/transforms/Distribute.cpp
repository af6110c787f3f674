// distribute: one loop for each part of the body that dependences let go.

#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

namespace loopsmith::assist {

Error distribute(Version &In, const Step &Request) {
  if (!Request.What.Arguments.empty())
    return refuse("bad-directive", "distribute takes no arguments");
  std::vector<const Node *> Loops;
  forEachNode(In.Top, [&](const Node &Each) {
    if (Request.targets(Each))
      Loops.push_back(&Each);
  });
  if (Loops.empty())
    return refuse("fixed-loop", "the loop is inside a statement that cannot be "
                                "taken apart");
  if (Loops.size() > 1)
    return refuse("nothing-to-do", "the loop is split already");
  const Node &Loop = *Loops[0];
  Expected<BodyOrder> Order = BodyOrder::of(In, Loop);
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
  (void)splitLoop(In, Loop, Parts);
  return Error::success();
}

} // namespace loopsmith::assist
