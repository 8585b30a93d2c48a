import { Alert, Button, Dialog, DialogActions, DialogContent, DialogTitle, MenuItem, Snackbar, Stack } from "@mui/material";
import { Table, TableBody, TableCell, TableHead, TableRow, TextField } from "@mui/material";
import { useState } from "react";
import { createRoot } from "react-dom/client";

const initialOrders = Array.from({ length: 40 }, (_, index) => ({
  id: 1001 + index,
  customer: `Customer ${index + 1}`,
  status: ["Paid", "Shipped", "Open"][index % 3],
  total: 20 + index * 7,
}));

function SignIn({ onSignIn }) {
  async function handleSubmit(event) {
    event.preventDefault();
    await fetch("/api/login", { method: "POST", body: new FormData(event.target) });
    onSignIn();
  }
  return (
    <Stack component="form" spacing={2} onSubmit={handleSubmit}>
      <h1>Sign in</h1>
      <TextField name="email" label="Email" />
      <TextField name="password" label="Password" type="password" />
      <Button type="submit">Sign in</Button>
    </Stack>
  );
}

function NewOrder({ onCreate }) {
  const [customer, setCustomer] = useState("");
  const [status, setStatus] = useState("Open");
  return (
    <Dialog open>
      <DialogTitle>New order</DialogTitle>
      <DialogContent>
        <TextField label="Customer" value={customer} onChange={(event) => setCustomer(event.target.value)} />
        <TextField select label="Status" value={status} onChange={(event) => setStatus(event.target.value)}>
          {["Open", "Paid", "Shipped"].map((name) => (
            <MenuItem key={name} value={name}>
              {name}
            </MenuItem>
          ))}
        </TextField>
      </DialogContent>
      <DialogActions>
        <Button onClick={() => onCreate({ id: 2001, customer, status, total: 0 })}>Create</Button>
      </DialogActions>
    </Dialog>
  );
}

function Orders() {
  const [orders, setOrders] = useState(initialOrders);
  const [search, setSearch] = useState("");
  const [isCreating, setIsCreating] = useState(false);
  const [message, setMessage] = useState("");

  function exportOrders() {
    // A planted bug: an order has no `address`.
    setMessage(orders.map((order) => order.address.city).join());
  }
  async function refundOrders() {
    const response = await fetch("/api/refund", { method: "POST" });
    if (response.ok) setMessage("Refunded");
  }
  function createOrder(order) {
    setOrders([order, ...orders]);
    setIsCreating(false);
    setMessage(`Created a ${order.status} order for ${order.customer}`);
  }
  const matches = orders.filter((order) => order.customer.includes(search));
  return (
    <main>
      <h1>Orders</h1>
      <Stack direction="row" spacing={2}>
        <TextField label="Search" value={search} onChange={(event) => setSearch(event.target.value)} />
        <Button onClick={() => setIsCreating(true)}>New order</Button>
        <Button onClick={exportOrders}>Export</Button>
        <Button onClick={refundOrders}>Refund</Button>
      </Stack>
      <p>{`Showing ${matches.length} orders`}</p>
      <Table size="small">
        <TableHead>
          <TableRow>
            {["Order", "Customer", "Status", "Total", "Actions"].map((name) => (
              <TableCell key={name}>{name}</TableCell>
            ))}
          </TableRow>
        </TableHead>
        <TableBody>
          {matches.map((order) => (
            <TableRow key={order.id}>
              <TableCell>{order.id}</TableCell>
              <TableCell>{order.customer}</TableCell>
              <TableCell>{order.status}</TableCell>
              <TableCell>{`$${order.total}`}</TableCell>
              <TableCell>
                <Button onClick={() => setOrders(orders.filter((other) => other !== order))}>Delete</Button>
              </TableCell>
            </TableRow>
          ))}
        </TableBody>
      </Table>
      {isCreating && <NewOrder onCreate={createOrder} />}
      <Snackbar open={message !== ""}>
        <Alert>{message}</Alert>
      </Snackbar>
    </main>
  );
}

function App() {
  const [isSignedIn, setIsSignedIn] = useState(false);
  return isSignedIn ? <Orders /> : <SignIn onSignIn={() => setIsSignedIn(true)} />;
}

createRoot(document.getElementById("root")).render(<App />);
