"""What a design can achieve, by quadrature and in closed form."""
