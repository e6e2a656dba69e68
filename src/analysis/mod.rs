mod estimate;
