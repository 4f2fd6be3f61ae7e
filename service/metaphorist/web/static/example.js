// What "Try an example" puts in the text box.

export const EXAMPLE = `The old harbour town had been bleeding jobs for a decade when the storm arrived. \
Water filled the cellars and carried two boats into the market square. Rumours flooded the cafés, \
and the mayor, who had built her career on cheap promises, watched her support evaporate.

The council absorbed the costs. Volunteers dug mud out of the school while the newspapers \
attacked every plan and buried the good news on page nine. Grief gnawed at the fishermen all \
winter, and debt hung over them like a cloud. But in spring a fragile hope took root, and \
money began to trickle back.

Today the harbour is busy again. Children swim from the new pier, the boats leave at dawn, and \
the storm has become a ghost that haunts only the oldest conversations.`;
