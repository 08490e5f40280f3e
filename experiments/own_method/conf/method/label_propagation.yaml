label_propagation:
  function: my_methods.label_propagation
  weight: null
